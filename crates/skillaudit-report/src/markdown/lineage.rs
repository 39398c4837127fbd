//! The closest known skill, and what this one adds to it.

use skillaudit_model::Audit;

use super::escape::{code, escape, fence};
use crate::lineage;
use crate::text::clip;

/// Shows at most `cap` gains, and a third as many passages.
pub(super) fn section(audit: &Audit, cap: usize) -> String {
    let Some(lineage) = &audit.lineage else { return String::new() };
    let mut text = format!("**Lineage:** {}\n\n", escape(&lineage::summary(lineage)));
    let Some(relative) = &lineage.closest else { return text };
    let gains = lineage::gains(relative).into_iter().take(cap);
    let gains: Vec<_> =
        gains.map(|(section, value)| format!("{} {}", escape(section), code(&clip(value, 120)))).collect();
    if !gains.is_empty() {
        text += &format!("**Only this one:** {}\n\n", gains.join(", "));
    }
    for passage in relative.passages.iter().take(cap / 3) {
        text += &format!("New at {}:\n\n{}\n", code(&lineage::place(passage)), fence(&passage.text));
    }
    text
}
