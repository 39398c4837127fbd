//! The closest known skill, and what this one adds to it.

use skillaudit_model::Audit;

use super::screen::{CYAN, DIM, PLAIN, Screen, YELLOW};
use crate::lineage;
use crate::text::clip;

const GAINS_SHOWN: usize = 6;
const PASSAGES_SHOWN: usize = 3;

pub(super) fn show(screen: &mut Screen, audit: &Audit) {
    let Some(lineage) = &audit.lineage else { return };
    screen.gap();
    screen.wrapped(&[(CYAN, "  lineage    ")], PLAIN, &lineage::summary(lineage));
    let Some(relative) = &lineage.closest else { return };
    let (gains, cap) = (lineage::gains(relative), screen.cap(GAINS_SHOWN));
    for (section, value) in gains.iter().take(cap) {
        screen.wrapped(&[(YELLOW, "           + ")], PLAIN, &format!("{section} {}", clip(value, 120)));
    }
    screen.rest("             ", gains.len(), cap);
    for passage in relative.passages.iter().take(screen.cap(PASSAGES_SHOWN)) {
        screen.line(&[(PLAIN, "             "), (DIM, &lineage::place(passage))]);
        for line in passage.text.lines() {
            screen.line(&[(YELLOW, "           + "), (PLAIN, &clip(line, screen.cap(screen.width - 13)))]);
        }
    }
}
