//! The worker's part: it alone reads a skill's text.

use serde::{Deserialize, Serialize};
use skillaudit_core::hosts::{self, HostKind};
use skillaudit_core::{Inspection, Options, Source};
use skillaudit_lineage::{Hosts, Profile, Standing};

/// How much of a profile is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Depth {
    /// Enough to index the skill.
    Sketch,
    /// Enough to trace its lineage too.
    Text,
}

/// Inspects a skill and, if that is wanted, makes its profile while its text is at hand.
pub(crate) fn inspect(
    source: &Source,
    options: &Options,
    depth: Option<Depth>,
    on_file: &mut dyn FnMut(&str),
) -> (Inspection, Option<Profile>) {
    let Some(depth) = depth else { return (skillaudit_core::inspect(source, options, on_file), None) };
    let mut keeping = options.clone();
    keeping.keep_materials = true;
    let mut inspection = skillaudit_core::inspect(source, &keeping, on_file);
    let start = std::time::Instant::now();
    let mut profile = Profile::of(&inspection.audit, &inspection.materials, &KnownHosts);
    inspection.stages.push(("profile".to_owned(), start.elapsed()));
    if depth == Depth::Sketch {
        profile.text = Default::default();
    }
    if !options.keep_materials {
        inspection.materials.clear();
    }
    (inspection, Some(profile))
}

struct KnownHosts;

impl Hosts for KnownHosts {
    fn standing(&self, host: &str) -> Standing {
        match hosts::kind(host) {
            _ if hosts::is_placeholder(host) || hosts::is_agents_own(host) => Standing::Familiar,
            // Anyone can have a mailbox at a well-known service.
            _ if host.contains('@') => Standing::Unknown,
            HostKind::Local | HostKind::Vendor => Standing::Familiar,
            HostKind::Forge | HostKind::Chat => Standing::Shared,
            HostKind::BareAddress | HostKind::Drop | HostKind::Shortener => Standing::Shady,
            HostKind::Unknown => Standing::Unknown,
        }
    }

    fn domain<'h>(&self, host: &'h str) -> &'h str {
        if host.parse::<std::net::IpAddr>().is_ok() { host } else { hosts::domain(host) }
    }
}
