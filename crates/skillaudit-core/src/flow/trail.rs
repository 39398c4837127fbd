//! The steps that lead to the code in hand.

use std::rc::Rc;

use crate::facts::Step;
use crate::lang::ir::Str;
use crate::span::Span;

/// Shares its earlier steps with its copies, since every function and callback keeps one.
#[derive(Clone, Default)]
pub(super) struct Trail(Option<Rc<Link>>);

struct Link {
    earlier: Trail,
    length: usize,
    stride: Stride,
}

enum Stride {
    Step(Step),
    /// Most calls lead to no fact, so this is put in words only when one does.
    Call(Span, Str),
}

/// Later steps are left out.
const MAX_STEPS: usize = 48;

impl Trail {
    pub(super) fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.length)
    }

    fn add(&mut self, stride: Stride) {
        let length = self.len() + 1;
        if length <= MAX_STEPS {
            self.0 = Some(Rc::new(Link { earlier: std::mem::take(self), length, stride }));
        }
    }

    pub(super) fn push(&mut self, step: Step) {
        self.add(Stride::Step(step));
    }

    pub(super) fn push_call(&mut self, span: Span, function: Str) {
        self.add(Stride::Call(span, function));
    }

    pub(super) fn truncate(&mut self, length: usize) {
        while let Some(link) = self.0.as_ref().filter(|link| link.length > length) {
            *self = link.earlier.clone();
        }
    }

    pub(super) fn to_vec(&self) -> Vec<Step> {
        let mut steps = Vec::with_capacity(self.len());
        let links = std::iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref());
        steps.extend(links.map(|link| match &link.stride {
            Stride::Step(step) => step.clone(),
            Stride::Call(span, function) => Step::call(*span, function),
        }));
        steps.reverse();
        steps
    }
}

impl FromIterator<Step> for Trail {
    fn from_iter<Steps: IntoIterator<Item = Step>>(steps: Steps) -> Self {
        let mut trail = Self::default();
        steps.into_iter().for_each(|step| trail.push(step));
        trail
    }
}
