//! Joins detectors into one. Unlike a list of boxes, that lets the compiler drop the calls that do nothing.

use super::detector::{Detector, DetectorContext, Undecided};
use crate::fleet::{DemandId, Finding, Time};
use crate::trace::Fact;

#[derive(Clone)]
pub struct Both<A, B>(A, B);

pub trait And: Sized {
    fn and<B: Detector>(self, other: B) -> Both<Self, B> {
        Both(self, other)
    }
}

impl<A: Detector> And for A {}

impl<A: Detector + Clone, B: Detector + Clone> Detector for Both<A, B> {
    fn observe(&mut self, facts: &[Fact], context: &DetectorContext<'_>) {
        self.0.observe(facts, context);
        self.1.observe(facts, context);
    }

    fn end_instant(&mut self, context: &DetectorContext<'_>) {
        self.0.end_instant(context);
        self.1.end_instant(context);
    }

    fn next_alarm(&self) -> Option<Time> {
        match (self.0.next_alarm(), self.1.next_alarm()) {
            (Some(one), Some(other)) => Some(one.min(other)),
            (one, other) => one.or(other),
        }
    }

    fn advance(&mut self, until: Time, context: &DetectorContext<'_>) {
        self.0.advance(until, context);
        self.1.advance(until, context);
    }

    fn undecided(&self) -> Vec<(Undecided, DemandId)> {
        [self.0.undecided(), self.1.undecided()].concat()
    }

    fn finish(&mut self, end: Time, context: &DetectorContext<'_>) -> Vec<Finding> {
        let mut findings = self.0.finish(end, context);
        findings.extend(self.1.finish(end, context));
        findings
    }
}
