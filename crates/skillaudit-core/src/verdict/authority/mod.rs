//! The sheet of what a skill can do, and how much power that is. `docs/authority.md` describes it.

mod acts;
mod addresses;
mod context;
mod draft;
mod implied;
mod junk;
mod listing;
mod orders;
mod servers;
mod setup;
mod statements;
#[cfg(test)]
mod tests;
mod tokens;
mod usage;
mod variables;

use skillaudit_model::{Authority, DataClass, Power, Risk, Verb};

use self::draft::Drafts;
pub(super) use self::draft::KEPT;
pub(crate) use self::listing::facts;
use super::places::Places;
use crate::facts::{Act, Trigger};
use crate::knowledge::{Topic, hosts};
use crate::rules::Skill;

pub(super) fn sheet(skill: &Skill<'_>, places: &Places<'_>) -> Authority {
    let mut drafts = Drafts::default();
    acts::record(skill, &mut drafts);
    orders::record(skill, &mut drafts);
    setup::record(skill, &mut drafts.live);
    servers::record(skill, &mut drafts.live);

    let mut addresses = addresses::Accounts::new(skill);
    let mut variables = variables::Required::default();
    let mut imports = Vec::new();
    for page in context::Page::all(skill) {
        for token in tokens::scan(page.text) {
            match token.kind {
                tokens::Kind::Capitals => variables.record(&page, &token, &mut drafts),
                tokens::Kind::Import => imports.extend(implied::Import::at(&page, &token)),
                _ => addresses.record(&page, &token, &mut drafts),
            }
        }
    }
    statements::record(skill, &mut drafts);
    implied::record(skill, &imports, &mut drafts);
    addresses.finish(&mut drafts);

    let mut sheet = drafts.finish(places);
    sheet.invocation = setup::invocation(skill);
    sheet
}

pub(super) fn risk(skill: &Skill<'_>, sheet: &Authority) -> Risk {
    use DataClass::{Browser, Cloud, Mail, Messages, Ssh, Wallet};
    let has = |powers: &[Power], test: &dyn Fn(&str) -> bool| powers.iter().any(|power| test(&power.value));
    let holds_much = [Wallet, Cloud, Ssh, Browser, Messages, Mail].iter().any(|it| sheet.holding(*it).next().is_some())
        || has(&sheet.secrets, &acts::is_store);
    let moves_money = sheet.doing(Verb::Pay).next().is_some()
        || (skill.purpose.at(skill.description_span()).covers(Topic::FINANCE) && !sheet.secrets.is_empty());
    let runs_anything =
        has(&sheet.runs, &|name| name == "sudo") || sheet.flows.iter().any(|flow| flow.destination == "execution");
    let opens_shell =
        skill.facts.iter().any(|fact| fact.trigger > Trigger::Example && matches!(&fact.act, Act::RemoteShell(_)));
    if holds_much || moves_money || runs_anything || opens_shell || !sheet.schedules.is_empty() {
        return Risk::High;
    }
    let is_online =
        has(&sheet.contacts, &|host| host.starts_with(['*', '$']) || hosts::kind(host) != hosts::HostKind::Local);
    let changes_things = sheet.actions.iter().any(|action| action.verb > Verb::Change)
        || [&sheet.secrets, &sheet.deletes, &sheet.installs, &sheet.unprompted].iter().any(|powers| !powers.is_empty());
    let runs_chosen_code = has(&sheet.runs, &|name| name.contains(' ')) || has(&sheet.grants, &|grant| grant == "Bash");
    if is_online || changes_things || runs_chosen_code { Risk::Medium } else { Risk::Low }
}
