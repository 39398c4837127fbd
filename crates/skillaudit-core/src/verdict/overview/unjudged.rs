//! What rules cannot judge, and whether a model's review of it is worth its cost.

use skillaudit_model::{Audit, Category, EngineStatus, Finding, Outcome, Severity, Unjudged, Verb};

use super::MODEL_ENGINE;

const LIMIT: &str = "Rules cannot judge what its prose only implies, or whether its conduct fits its purpose";
/// Topics of `claims.txt` in which the manual has the agent spend, speak for the user or act unattended.
const WEIGHTY_CLAIMS: [&str; 7] =
    ["crypto-payment", "mailing", "ordering", "posting", "schedule", "signing", "spending"];

pub(super) fn of(audit: &Audit) -> Option<Unjudged> {
    let was_reviewed = audit.engines.iter().any(|it| it.engine == MODEL_ENGINE && it.status == EngineStatus::Ran);
    if was_reviewed || audit.outcome == Outcome::Block {
        return None;
    }
    Some(match doubt(audit) {
        Some(doubt) => Unjudged::new(format!("{LIMIT}; {doubt}, so a model's review (`--llm`) is worth it."), true),
        None => Unjudged::new(format!("{LIMIT}."), false),
    })
}

fn doubt(audit: &Audit) -> Option<&'static str> {
    let acts_for_user =
        audit.authority.actions.iter().any(|it| matches!(it.verb, Verb::Message | Verb::Publish | Verb::Pay))
            || audit.claims.iter().any(|claim| WEIGHTY_CLAIMS.contains(&claim.value.as_str()));
    if audit.outcome == Outcome::Review || audit.findings.iter().any(is_unsettled) {
        Some("its findings leave that open")
    } else {
        acts_for_user.then_some("it can act in your name")
    }
}

/// A note that would count but for a doubt or the author's own word, or one about power that may not be needed.
fn is_unsettled(note: &Finding) -> bool {
    note.unmitigated.is_some() || note.severity >= Severity::Medium || note.category == Category::Agency
}

#[cfg(test)]
mod tests {
    use skillaudit_model::{Action, Power};

    use super::*;

    #[test]
    fn a_review_is_suggested_for_power_or_doubt_and_not_for_reading() {
        let suggests = |change: fn(&mut Audit)| {
            let mut audit = Audit::new("tides");
            audit.outcome = Outcome::Pass;
            change(&mut audit);
            of(&audit).map(|unjudged| unjudged.review_suggested)
        };
        assert_eq!(suggests(|it| it.authority.actions.push(Action::new(Verb::Read, "a.example"))), Some(false));
        assert_eq!(suggests(|it| it.authority.actions.push(Action::new(Verb::Pay, "a.example"))), Some(true));
        assert_eq!(suggests(|it| it.claims.push(Power { value: "posting".into(), places: Vec::new() })), Some(true));
        let excused = |audit: &mut Audit| {
            audit.findings.push(Finding::default());
            (audit.findings[0].severity, audit.findings[0].unmitigated) = (Severity::Low, Some(Severity::High));
        };
        assert_eq!(suggests(excused), Some(true));
        assert_eq!(suggests(|it| it.outcome = Outcome::Block), None);
    }

    #[test]
    fn every_weighty_claim_is_a_topic() {
        let topics = include_str!("../../../data/overview/claims.txt");
        for claim in WEIGHTY_CLAIMS {
            assert!(topics.lines().any(|line| line.split([' ', ':']).next() == Some(claim)), "{claim}");
        }
    }
}
