//! Sources and destinations as the words that findings and the authority sheet use.

use super::{Asset, Destination, HOLE, Source};

impl Source {
    /// With names in backticks, for a sentence.
    pub(crate) fn phrase(&self) -> String {
        match self {
            Self::File(path) if path.is_empty() => "a file that its caller names".to_owned(),
            Self::Variable(name) | Self::File(name) => format!("`{}`", name.replace(HOLE, "*")),
            Self::Listing(path) => format!("a listing of `{}`", path.replace(HOLE, "*")),
            Self::Vault(name) => format!("secrets from `{name}`"),
            Self::Output(program) => format!("the output of `{program}`"),
            Self::Network(from) => format!("a download from {}", from.phrase()),
            Self::Decoded(encoding) => format!("text hidden as {encoding}"),
            Self::Device(name) => format!("the {name}"),
            Self::Environment => "every environment variable".to_owned(),
            Self::Input | Self::Parameter => "its input".to_owned(),
            Self::ModelReply => "a model's reply".to_owned(),
            Self::SentName => "a file name that a sender chose".to_owned(),
            Self::Machine => "details of this machine".to_owned(),
            Self::Named(asset) => match asset {
                Asset::Documents => "the user's documents",
                Asset::PersonalData => "personal data",
                Asset::SystemPrompt => "the system prompt",
                Asset::Conversation => "the conversation",
                Asset::Credential => "a credential",
                Asset::Secrets => "the user's secrets",
            }
            .to_owned(),
        }
    }
}

impl Destination {
    pub(crate) fn phrase(&self) -> String {
        match (&self.host, &self.variable) {
            (Some(host), _) => host.clone(),
            (None, Some(variable)) => format!("the host in `{variable}`"),
            (None, None) => "a host that is chosen at run time".to_owned(),
        }
    }
}
