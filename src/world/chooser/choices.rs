//! How the world puts its questions: it builds the address, and gets a typed answer.

use std::ops::RangeInclusive;

use super::question::{Address, ChoiceKind, Chooser, Question};
use crate::fleet::{Catalog, ControllerName, Delay, DemandId, Duration, IdMap, Subject, TargetId};
use crate::random::{Source, SubjectKey};

#[derive(Clone, Default)]
struct Keys {
    targets: IdMap<TargetId, SubjectKey>,
    demands: IdMap<DemandId, SubjectKey>,
}

impl Keys {
    fn of(&self, subject: Subject) -> SubjectKey {
        match subject {
            Subject::Target(id) => self.targets[id],
            Subject::Demand(id) => self.demands[id],
        }
    }
}

#[derive(Clone)]
pub struct Choices {
    chooser: Box<dyn Chooser>,
    keys: Keys,
}

impl Choices {
    pub fn new(chooser: Box<dyn Chooser>, catalog: &Catalog) -> Self {
        let mut choices = Self { chooser, keys: Keys::default() };
        catalog.targets.iter().for_each(|(id, entry)| choices.add_target(id, &entry.name));
        catalog.demands.iter().for_each(|(id, entry)| choices.keys.demands[id] = SubjectKey::of(&entry.name));
        choices
    }

    pub fn add_target(&mut self, target: TargetId, name: &str) {
        self.keys.targets[target] = SubjectKey::of(name);
    }

    pub fn about(&mut self, kind: ChoiceKind, subject: Subject, occurrence: u32) -> Draws<'_> {
        self.at(kind, self.keys.of(subject), occurrence)
    }

    pub fn about_copy(&mut self, kind: ChoiceKind, demand: DemandId, target: TargetId, occurrence: u32) -> Draws<'_> {
        self.at(kind, self.keys.demands[demand].with(self.keys.targets[target]), occurrence)
    }

    /// For a kind of choice that has no subject.
    pub fn nth(&mut self, kind: ChoiceKind, occurrence: u32) -> Draws<'_> {
        self.at(kind, SubjectKey::default(), occurrence)
    }

    fn at(&mut self, kind: ChoiceKind, subject: SubjectKey, occurrence: u32) -> Draws<'_> {
        Draws { choices: self, address: Address { kind, subject, controller: None, occurrence, draw: 0 } }
    }
}

/// The choices of one occurrence, one after another.
pub struct Draws<'a> {
    choices: &'a mut Choices,
    address: Address,
}

impl Draws<'_> {
    pub fn by(mut self, controller: ControllerName) -> Self {
        self.address.controller = Some(controller);
        self
    }

    fn ask(&mut self, question: Question<'_>) -> u64 {
        let answer = self.choices.chooser.choose(self.address, question);
        self.address.draw = self.address.draw.wrapping_add(1);
        answer
    }

    pub fn delay(&mut self, delay: Delay) -> Duration {
        let question = Question::Delay(delay);
        // A fixed delay takes no draw, and seeds depend on that. A chooser may still lengthen it, so it has an address.
        let fixed = Address { draw: Address::FIXED_DELAY, ..self.address };
        millis(if delay.is_fixed() { self.choices.chooser.choose(fixed, question) } else { self.ask(question) })
    }

    pub fn gap(&mut self, mean: Duration) -> Duration {
        millis(self.ask(Question::Gap { mean }))
    }

    pub fn fails(&mut self, per_million: u64) -> bool {
        self.ask(Question::Fails { per_million }) != 0
    }

    /// A range of one number is no choice.
    pub fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        let (low, high) = range.into_inner();
        if low >= high { low } else { low.saturating_add_unsigned(self.below(high.abs_diff(low).saturating_add(1))) }
    }

    pub fn pick_subject<T: Copy>(&mut self, candidates: &[T], subject: impl Fn(T) -> Subject) -> Option<T> {
        let Choices { chooser, keys } = &mut *self.choices;
        let key = |position: usize| keys.of(subject(candidates[position]));
        let position = chooser.choose(self.address, Question::Among { count: candidates.len(), key: &key });
        self.address.draw = self.address.draw.wrapping_add(1);
        candidates.get(position as usize).copied()
    }
}

impl Source for Draws<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.ask(Question::Below(bound))
    }
}

fn millis(answer: u64) -> Duration {
    Duration::millis(answer.try_into().unwrap_or(i64::MAX))
}
