//! Counted limits on evaluation.
//!
//! Every node is evaluated once whatever came before it, so padding cannot hide a step. Only repeats (a second
//! call of a function, a second turn of a loop) are paid for, out of fuel that first evaluations earn.

const FIRST_FUEL: i64 = 15_000;
const FUEL_EARNED_BY_A_NODE: i64 = 1;
/// What every fresh statement may spend, however much earlier ones wasted.
const FUEL_FOR_A_STATEMENT: i64 = 40;
const CREDIT: i64 = 600;
const MAX_STEPS: u64 = 40_000_000;
/// Calls, imports and nested code start no deeper than this many nodes.
const MAX_DEPTH: u32 = 110;
const MAX_WRAPPED_DEPTH: u32 = 280;

pub(super) struct Budget {
    fuel: i64,
    steps: u64,
    depth: u32,
    /// Whether the nodes in hand have been evaluated before.
    repeating: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self { fuel: FIRST_FUEL, steps: 0, depth: 0, repeating: false }
    }
}

impl Budget {
    pub(super) fn step(&mut self) {
        self.steps += 1;
        self.fuel += if self.repeating { -1 } else { FUEL_EARNED_BY_A_NODE };
    }

    pub(super) fn statement(&mut self) {
        if !self.repeating {
            self.fuel = self.fuel.max(FUEL_FOR_A_STATEMENT);
        }
    }

    /// Counts work on this many members, or on text of sixteen times as many bytes.
    pub(super) fn charge(&mut self, units: usize) {
        self.steps += units as u64;
        if self.repeating {
            self.fuel -= units as i64 / 8;
        }
    }

    /// Whether there is fuel to repeat code of this many bytes.
    pub(super) fn affords(&self, bytes: usize) -> bool {
        self.fuel > bytes as i64 / 12 && !self.is_spent()
    }

    /// Like `affords`, for a repeat that carries something telling. That may run into a debt of fixed size.
    pub(super) fn lends(&self, bytes: usize) -> bool {
        self.fuel + CREDIT > bytes as i64 / 12 && !self.is_spent()
    }

    pub(super) fn is_repeating(&self) -> bool {
        self.repeating
    }

    /// Says whether what follows has been evaluated before, and gives the earlier answer.
    pub(super) fn set_repeating(&mut self, repeating: bool) -> bool {
        std::mem::replace(&mut self.repeating, repeating)
    }

    /// Goes deeper by about as much stack as this many nodes take.
    pub(super) fn descend(&mut self, levels: u32) {
        self.depth += levels;
    }

    pub(super) fn ascend(&mut self, levels: u32) {
        self.depth -= levels;
    }

    /// Whether other code is waiting for the code in hand.
    pub(super) fn is_nested(&self) -> bool {
        self.depth > 0
    }

    /// Whether the stack has room for nothing more, not even a model.
    pub(super) fn is_too_deep(&self) -> bool {
        self.depth > MAX_WRAPPED_DEPTH
    }

    pub(super) fn may_descend(&self) -> bool {
        self.depth < MAX_DEPTH && !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }
}
