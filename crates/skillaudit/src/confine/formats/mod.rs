//! A permit in each sandbox's own terms. Values pass through a serialiser, so none can add a key.

mod claude;
mod codex;
mod openshell;
pub(super) mod srt;

use serde_json::json;
use skillaudit_model::Audit;

use super::{Permit, Site};
use crate::files::harmless_json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Srt,
    Claude,
    Codex,
    OpenShell,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Rendered {
    pub text: String,
    /// What the format cannot express.
    pub limits: Vec<String>,
}

impl Permit {
    pub fn render(&self, format: Format, site: &Site) -> anyhow::Result<Rendered> {
        let mut limits = Vec::new();
        let text = match format {
            Format::Srt => pretty(&srt::policy(self, site, &mut limits))?,
            Format::Claude => pretty(&claude::policy(self, site, &mut limits))?,
            Format::Codex => codex::policy(self, site, &mut limits)?,
            Format::OpenShell => openshell::policy(self, site, &mut limits)?,
        };
        if self.has_unprompted && format != Format::OpenShell {
            limits.push("an agent starts hooks and servers outside this sandbox: wrap them in `skillaudit run`".into());
        }
        if self.skills.len() > 1 {
            limits.push("one policy serves all of these skills, so each can use the others' hosts and paths".into());
        }
        Ok(Rendered { text, limits })
    }

    /// One skill's permit, in no sandbox's terms.
    pub fn to_json(&self, audit: &Audit, site: &Site) -> serde_json::Value {
        let files = self.files(site);
        json!({
            "path": audit.path,
            "name": audit.name,
            "complete": self.questions().next().is_none(),
            "hosts": self.hosts.keys().collect::<Vec<_>>(),
            "reads": files.reads,
            "writes": files.writes,
            "hidden": files.hidden,
            "sealed": files.sealed,
            "variables": self.variables,
            "questions": self.questions().collect::<Vec<_>>(),
            "set_up": self.set_up().collect::<Vec<_>>(),
            "notes": self.notes,
        })
    }
}

fn pretty(value: &serde_json::Value) -> serde_json::Result<String> {
    Ok(harmless_json(&serde_json::to_string_pretty(value)?) + "\n")
}
