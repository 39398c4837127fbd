//! Counted limits on evaluation.
//!
//! Every node is evaluated once whatever came before it, so padding cannot hide a step. Only repeats (a second
//! call of a function, a second turn of a loop) are paid for, out of fuel that first evaluations earn. A repeat that
//! carries something telling may also draw on a reserve, which dull repeats cannot drain.

const FIRST_FUEL: i64 = 15_000;
/// What every fresh statement may spend, however much earlier ones wasted.
const FUEL_FOR_A_STATEMENT: i64 = 40;
const FIRST_RESERVE: i64 = 400_000;
const RESERVE_EARNED_BY_A_NODE: i64 = 2;
const BYTES_IN_A_NODE: i64 = 12;
const FIRST_STEPS: u64 = 40_000_000;
const STEPS_FOR_A_BYTE: u64 = 4;
/// Records that are merged into themselves multiply, and their copies may all be kept.
const MOST_FIELDS_COPIED: usize = 1_000_000;
/// Calls, imports and nested code start no deeper than this many nodes.
const MAX_DEPTH: u32 = 1500;
const MAX_WRAPPED_DEPTH: u32 = MAX_DEPTH + 300;
/// Enough for one tree of the IR, or for a parser.
const LEAST_STACK: usize = 1 << 20;
const MORE_STACK: usize = 8 << 20;

pub(super) struct Budget {
    fuel: i64,
    reserve: i64,
    steps: u64,
    max_steps: u64,
    depth: u32,
    fields_copied: usize,
    /// Whether the nodes in hand have been evaluated before.
    repeating: bool,
}

/// Does work that may lead to itself, on more stack if little is left.
pub(super) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(LEAST_STACK, MORE_STACK, work)
}

impl Budget {
    /// For a skill with this many bytes of text.
    pub(super) fn new(bytes: usize) -> Self {
        let max_steps = FIRST_STEPS + STEPS_FOR_A_BYTE * bytes as u64;
        Self {
            fuel: FIRST_FUEL,
            reserve: FIRST_RESERVE,
            steps: 0,
            max_steps,
            depth: 0,
            fields_copied: 0,
            repeating: false,
        }
    }

    pub(super) fn step(&mut self) {
        self.steps += 1;
        if self.repeating {
            self.fuel -= 1;
        } else {
            self.fuel += 1;
            self.reserve += RESERVE_EARNED_BY_A_NODE;
        }
    }

    pub(super) fn statement(&mut self) {
        if !self.repeating && self.fuel < FUEL_FOR_A_STATEMENT {
            self.reserve = (self.reserve + self.fuel.min(0)).max(0);
            self.fuel = FUEL_FOR_A_STATEMENT;
        }
    }

    /// Counts work on this many members, or on text of sixteen times as many bytes.
    pub(super) fn charge(&mut self, units: usize) {
        self.steps += units as u64;
        if self.repeating {
            self.fuel -= units as i64 / 8;
        }
    }

    /// Counts the fields of a record that is to be copied, and says whether it may be.
    pub(super) fn copies(&mut self, fields: usize) -> bool {
        self.fields_copied = self.fields_copied.saturating_add(fields);
        self.fields_copied <= MOST_FIELDS_COPIED
    }

    fn covers(&self, extra: i64, bytes: usize) -> bool {
        self.fuel + extra > bytes as i64 / BYTES_IN_A_NODE && !self.is_spent()
    }

    /// Whether there is fuel to repeat code of this many bytes.
    pub(super) fn affords(&self, bytes: usize) -> bool {
        self.covers(0, bytes)
    }

    /// Like `affords`, for a repeat that may be deciphering text. That may have a small part of the reserve.
    pub(super) fn spares(&self, bytes: usize) -> bool {
        self.covers((self.reserve - FIRST_RESERVE * 9 / 10).clamp(0, FIRST_RESERVE / 10), bytes)
    }

    /// Like `affords`, for a repeat that carries something telling.
    pub(super) fn lends(&self, bytes: usize) -> bool {
        self.covers(self.reserve, bytes)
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

    /// Whether there is room for nothing more, not even a model.
    pub(super) fn is_too_deep(&self) -> bool {
        self.depth > MAX_WRAPPED_DEPTH
    }

    pub(super) fn may_descend(&self) -> bool {
        self.depth < MAX_DEPTH && !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps > self.max_steps
    }
}
