//! Skills and plugins from ClawHub's API.

use serde::Deserialize;
use serde_json::Value;
use skillaudit_model::printable;
use url::Url;

use super::download::{self, Content};
use super::target::{self, Listing, Spot};
use super::{Error, Fetched, Job, git};
use crate::http::{Request, Response, without_secrets};

/// What `/download` answers, in place of a zip, for a skill that lives on GitHub.
#[derive(Deserialize)]
struct Handoff {
    repo: String,
    commit: String,
    #[serde(default)]
    path: Option<String>,
}

pub(super) fn fetch(job: &Job, listing: &Listing) -> Result<Fetched, Error> {
    let api = Api { job, listing };
    // A version starts with a digit; any other word is a tag, such as `beta`.
    let asked = listing.version.as_deref().filter(|&version| version != "latest");
    let (selector, version) = match asked.map(|word| (word, word.strip_prefix('v').unwrap_or(word))) {
        Some((_, number)) if number.starts_with(|c: char| c.is_ascii_digit()) => ("version", Some(number.to_owned())),
        Some((tag, _)) if listing.plugin => ("tag", Some(tag.to_owned())),
        None if listing.plugin => ("version", None),
        // Naming the version keeps the record true if another is published meanwhile. And for a tag that a skill
        // does not have, ClawHub would send the latest.
        tagged => ("version", api.version_of(tagged.map(|(tag, _)| tag))?),
    };
    let mut url = if listing.plugin {
        api.url(&["packages", &api.package_name(), "download"])?
    } else {
        let mut url = api.url(&["download"])?;
        url.query_pairs_mut().append_pair("slug", &listing.slug);
        url
    };
    if let Some(version) = &version {
        url.query_pairs_mut().append_pair(selector, version);
    }
    let mut response = api.send(url)?;
    if response.status == 404 && api.is_unscoped_plugin() {
        return fetch(job, &Listing { owner: None, ..listing.clone() });
    }
    response = api.accept(response)?;
    let mut fetched = match Content::of(&response.body, false) {
        archive @ Content::Archive(_) => api.keep(&response, archive)?,
        _ => api.follow(&response.json()?)?,
    };
    fetched.provenance.version = version.filter(|_| selector == "version");
    Ok(fetched)
}

struct Api<'a> {
    job: &'a Job<'a>,
    listing: &'a Listing,
}

impl Api<'_> {
    fn name(&self) -> String {
        let Listing { owner, slug, .. } = self.listing;
        owner.as_ref().map_or_else(|| slug.clone(), |owner| format!("{owner}/{slug}"))
    }

    fn package_name(&self) -> String {
        format!("{}{}", if self.listing.owner.is_some() { "@" } else { "" }, self.name())
    }

    fn url(&self, segments: &[&str]) -> Result<Url, Error> {
        let invalid = || Error::Target("SKILLAUDIT_CLAWHUB_URL is not a valid URL".to_owned());
        let mut url = Url::parse(self.job.fetcher.clawhub.url.trim_end_matches("/api/v1")).map_err(|_| invalid())?;
        url.path_segments_mut().map_err(|()| invalid())?.pop_if_empty().extend(["api", "v1"]).extend(segments);
        if let (false, Some(owner)) = (self.listing.plugin, &self.listing.owner) {
            url.query_pairs_mut().append_pair("ownerHandle", owner);
        }
        Ok(url)
    }

    fn get(&self, url: Url) -> Result<Response, Error> {
        self.accept(self.send(url)?)
    }

    fn send(&self, url: Url) -> Result<Response, Error> {
        let mut request = Request::get(url).allow_plain_http();
        if let Some(token) = &self.job.fetcher.clawhub.token {
            request = request.bearer(token);
        }
        self.job.send(request)
    }

    fn accept(&self, response: Response) -> Result<Response, Error> {
        let (name, said) = (self.name(), response.explanation());
        let cause = match response.status {
            403 => format!("ClawHub withholds {name}, as it does with hidden and malicious skills: {said}"),
            404 => format!("ClawHub has no {name}, or not that version of it: {said}"),
            409 => self.conflict(&response),
            410 => format!("{name} was removed from ClawHub: {said}"),
            423 => format!("ClawHub is still scanning {name}; try again later: {said}"),
            _ => return Ok(response.success()?),
        };
        Err(Error::Source(cause))
    }

    fn conflict(&self, response: &Response) -> String {
        let slug = &self.listing.slug;
        let reply: Value = response.json().unwrap_or_default();
        let owners =
            reply["matches"].as_array().into_iter().flatten().filter_map(|entry| entry["ownerHandle"].as_str());
        let choices: Vec<String> = owners.take(10).map(|owner| format!("clawhub:{owner:.64}/{slug}")).collect();
        let said = response.explanation();
        if !choices.is_empty() {
            format!("the slug {slug} is ambiguous: choose one of {}", printable(&choices.join(", ")))
        } else if said.to_lowercase().contains("ambiguous") {
            format!("the slug {slug} is ambiguous: name its owner, as in clawhub:OWNER/{slug}")
        } else {
            format!("ClawHub cannot serve {} as it stands: {said}", self.name())
        }
    }

    /// A plugin's page is under its owner's name even when its package has no scope.
    fn is_unscoped_plugin(&self) -> bool {
        let Some(asked) = self.listing.owner.as_ref().filter(|_| self.listing.plugin) else { return false };
        let reply = self.url(&["packages", &self.listing.slug]).and_then(|url| self.get(url));
        let reply: Value = reply.ok().and_then(|reply| reply.json().ok()).unwrap_or_default();
        reply["owner"]["handle"].as_str().is_some_and(|owner| asked.eq_ignore_ascii_case(owner))
    }

    /// The skill's version that has this tag, or else its latest.
    fn version_of(&self, tag: Option<&str>) -> Result<Option<String>, Error> {
        let reply: Value = self.get(self.url(&["skills", &self.listing.slug])?)?.json()?;
        if let (Some(asked), Some(owner)) = (&self.listing.owner, reply["owner"]["handle"].as_str())
            && !asked.eq_ignore_ascii_case(owner)
        {
            let owner = printable(owner);
            return Err(Error::Source(format!("ClawHub answered for {} with a skill of {owner:.64}", self.name())));
        }
        let Some(tag) = tag else { return Ok(reply["latestVersion"]["version"].as_str().map(str::to_owned)) };
        let tags = &reply["skill"]["tags"];
        tags[tag].as_str().map(|version| Some(version.to_owned())).ok_or_else(|| {
            let known: Vec<&str> = tags.as_object().into_iter().flatten().map(|(tag, _)| tag.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            Error::Source(format!("{} has no tag {tag} on ClawHub; it has {:.200}", self.name(), printable(&known)))
        })
    }

    fn keep(&self, response: &Response, archive: Content) -> Result<Fetched, Error> {
        let page = format!("{}/{}", without_secrets(&self.job.fetcher.clawhub.url), self.name());
        let fetched = download::keep(&response.body, archive, &self.listing.slug, page)?;
        match (response.header("x-clawhub-artifact-sha256"), &fetched.provenance.sha256) {
            (Some(promised), Some(actual)) if !promised.trim_start_matches("sha256:").eq_ignore_ascii_case(actual) => {
                Err(Error::Source(format!(
                    "the download of {} does not have the SHA-256 that ClawHub gives",
                    self.name()
                )))
            }
            _ => Ok(fetched),
        }
    }

    /// Reads the pinned commit with git. The archive that the reply offers could leave files out (`export-ignore`).
    fn follow(&self, handoff: &Handoff) -> Result<Fetched, Error> {
        let pinned = handoff.repo.split_once('/').filter(|_| git::is_object_id(&handoff.commit));
        let Some((owner, name)) = pinned else {
            return Err(Error::Source(format!("ClawHub names no repository and commit for {}", self.name())));
        };
        let spot = Spot::exact(&handoff.commit, handoff.path.as_deref().unwrap_or_default())?;
        git::fetch(self.job, &target::github(&self.job.fetcher.github.url, owner, name, spot)?)
    }
}
