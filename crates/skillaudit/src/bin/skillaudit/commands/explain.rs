use std::process::ExitCode;

use skillaudit::rulebook::{self, retired};

use crate::manual::{crosswalk, terminal};
use crate::{console, reporting};

/// How alike two names must be, from 0 to 1, for one to be offered in place of the other.
const LIKELY_TYPO: f64 = 0.8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A rule's id, or an outside id with or without its prefix: SC1, aig:T08, cwe:502
    rule: String,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let typed = args.rule.trim().to_ascii_lowercase();
    // As the scanners themselves print them: `CWE-502`, `suspicious.dangerous_exec`.
    let id = typed.trim_start_matches("suspicious.").trim_start_matches("malicious.").replace("cwe-", "cwe:");
    let width = reporting::terminal_options().width;
    let checks = crosswalk::checks()
        .filter(|check| check.id.eq_ignore_ascii_case(&id) || check.reference().eq_ignore_ascii_case(&id));
    let mut pages: Vec<String> = checks.map(|check| terminal::check(&check, width)).collect();
    pages.extend(retired::named(&id).map(|rule| terminal::retired(&rule, width)));
    pages.extend(rulebook::matching(&id).map(|rule| terminal::page(rule, width)));
    if pages.is_empty() {
        let hint =
            nearest(&id).map_or("`skillaudit rules` lists them".to_owned(), |name| format!("did you mean `{name}`?"));
        anyhow::bail!("no rule is called `{}`; {hint}", args.rule);
    }
    console::print(&pages.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn nearest(id: &str) -> Option<&'static str> {
    let names = rulebook::all().iter().map(|rule| rule.id).chain(crosswalk::checks().map(|check| check.id));
    let scored = names.map(|name| (strsim::jaro_winkler(id, &name.to_ascii_lowercase()), name));
    scored.filter(|(score, _)| *score >= LIKELY_TYPO).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
