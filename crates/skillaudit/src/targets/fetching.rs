//! Brings a remote target to disk.

use std::io::IsTerminal;

use anyhow::bail;
use skillaudit_remote::sources::{Fetcher, Omission, OmissionKind};

use super::{Resolved, Withheld, label};
use crate::notices::Notices;

pub(super) fn fetch(target: &str, notices: &Notices) -> anyhow::Result<Resolved> {
    if target == "-" && std::io::stdin().is_terminal() {
        bail!("standard input is a terminal: pipe an archive or a SKILL.md into it");
    }
    #[cfg(unix)]
    if super::OWNS_SIGNALS.load(std::sync::atomic::Ordering::Relaxed) {
        clean_up_when_interrupted();
    }
    let fetcher = Fetcher::from_env()?;
    let fetched = fetcher.fetch(&fetcher.parse(target)?)?;
    let label = label(target);
    // One that lies outside every skill appears in no audit's coverage.
    let mut submodules = fetched.omissions.iter().filter(|omission| omission.kind == OmissionKind::Submodule);
    if let Some(first) = submodules.next().and_then(|first| first.path.strip_prefix(&fetched.path).ok()) {
        let more = match submodules.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        notices.note(format_args!("{label}: submodules are never fetched: {}{more}", first.display()));
    }
    let (provenance, omissions) = (Some(fetched.provenance), fetched.omissions.into_iter().map(withheld).collect());
    Ok(Resolved { provenance, omissions, ..Resolved::temporary(fetched.path, &label, fetched.folder) })
}

#[cfg(unix)]
fn clean_up_when_interrupted() {
    use signal_hook::consts::{SIGINT, SIGTERM};

    static INSTALLED: std::sync::Once = std::sync::Once::new();
    INSTALLED.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
        std::thread::spawn(move || {
            for signal in &mut signals {
                skillaudit_remote::sources::abandon_all(|| {
                    drop(signal_hook::low_level::emulate_default_handler(signal))
                });
            }
        });
    });
}

fn withheld(omission: Omission) -> Withheld {
    let reason = match omission.kind {
        OmissionKind::Submodule => "a git submodule, which is never fetched",
        OmissionKind::LargeFile => "a Git LFS pointer: the file itself is never fetched",
    };
    Withheld { path: omission.path, reason, is_submodule: omission.kind == OmissionKind::Submodule }
}
