//! The result of `campaigns`.

use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};
use skillaudit_lineage::{Campaign, Member};
use skillaudit_model::Outcome;
use skillaudit_report::{Options, one_line};

const CAMPAIGNS_SHOWN: usize = 20;
const EVIDENCE_SHOWN: usize = 4;
const MEMBERS_SHOWN: usize = 6;

pub(crate) fn terminal(campaigns: &[Campaign], skills: usize, options: &Options) -> String {
    let cap = |usual| if options.verbose { usize::MAX } else { usual };
    let mut text = String::new();
    for (number, campaign) in (1..).zip(campaigns).take(cap(CAMPAIGNS_SHOWN)) {
        let bold = styled(Style::new().bold(), options);
        text += &format!("{bold}{number}. {}{bold:#}\n", campaign.headline());
        for evidence in campaign.evidence.iter().take(cap(EVIDENCE_SHOWN)) {
            let shown: String = evidence.text.chars().take(cap(options.width.saturating_sub(24))).collect();
            let cut = if shown.len() < evidence.text.len() { "…" } else { "" };
            text += &format!("   {:<8}{}{cut}  (in {})\n", evidence.kind.as_str(), one_line(&shown), evidence.skills);
        }
        text += &rest(campaign.evidence.len(), cap(EVIDENCE_SHOWN), "more that they share");
        // A suspect is what the operator has yet to act on, so none is left out.
        let shown = cap(MEMBERS_SHOWN).max(campaign.suspects().count());
        text.extend(campaign.members.iter().take(shown).map(|it| member(it, options)));
        text += &rest(campaign.members.len(), shown, "more skills");
        text.push('\n');
    }
    let suspects: BTreeSet<_> = campaigns.iter().flat_map(Campaign::suspects).map(|it| it.holder).collect();
    text += &format!(
        "Skills: {skills}. Campaigns: {}. Not blocked, but tied to blocked skills: {}.\n",
        campaigns.len(),
        suspects.len()
    );
    if campaigns.len() > cap(CAMPAIGNS_SHOWN) {
        text += &format!("These are the worst {CAMPAIGNS_SHOWN}; --verbose shows all.\n");
    }
    text
}

fn member(member: &Member, options: &Options) -> String {
    let colour = match member.outcome {
        Outcome::Pass => AnsiColor::Green,
        Outcome::Review => AnsiColor::Yellow,
        Outcome::Block | Outcome::Error => AnsiColor::BrightRed,
    };
    let (style, dim) = (styled(colour.on_default().bold(), options), styled(Style::new().dimmed(), options));
    let (path, file) = (one_line(&member.skill.path), one_line(&member.place.file));
    let remark = if member.suspect { "  ← not blocked: look at it" } else { "" };
    format!(
        "   {style}{:<8}{style:#}{path}  {dim}{file}:{}{dim:#}{remark}\n",
        member.outcome.as_str(),
        member.place.line
    )
}

fn rest(all: usize, shown: usize, what: &str) -> String {
    if all > shown { format!("           … and {} {what}\n", all - shown) } else { String::new() }
}

fn styled(style: Style, options: &Options) -> Style {
    if options.color { style } else { Style::new() }
}
