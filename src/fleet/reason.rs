//! Why a scheduler decided as it did.

use super::TargetId;

/// Why a target is no candidate for a demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Rejection {
    NotListed,
    Selector,
    Taint,
    MissingApi,
    Unready,
    Terminating,
    Cordoned,
    Evicted,
    Full,
    /// It lacks a label that the demand spreads over.
    NoDomain,
    /// Choosing it would make the spread too uneven.
    Skew,
}

/// Why a scheduler gave up on a cycle. Each profile declares its own as constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    /// As the trace writes it.
    pub code: &'static str,
    /// As `explain` words it.
    pub text: &'static str,
}

/// How a scheduling cycle ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The scheduler saw no reason to look.
    #[default]
    Skipped,
    Placed,
    /// Some of the demand has a place.
    Partial,
    NothingFits,
    Failed(Problem),
}

/// Something that a scheduler thought of one target.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    Rejected(Rejection),
    /// It passed the filters.
    Candidate,
    /// It was chosen to get a share, which may still be 0.
    Selected,
    Figure(&'static str, i64),
    Remark(String),
    /// How the scheduler's view of the target differed from the truth. The simulator adds this.
    Stale(String),
}

/// The reasons behind one decision. They are kept only if somebody has asked for them.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    by_target: Option<Vec<(TargetId, Note)>>,
    /// An outside scheduler's own words for why it gave up.
    pub error: Option<Box<str>>,
}

impl Notes {
    pub fn new(wanted: bool) -> Self {
        Self { by_target: wanted.then(Vec::new), error: None }
    }

    pub fn are_wanted(&self) -> bool {
        self.by_target.is_some()
    }

    pub fn add(&mut self, target: TargetId, note: impl FnOnce() -> Note) {
        if let Some(notes) = &mut self.by_target {
            notes.push((target, note()));
        }
    }

    pub fn figure(&mut self, target: TargetId, name: &'static str, value: i64) {
        self.add(target, || Note::Figure(name, value));
    }

    pub fn iter(&self) -> impl Iterator<Item = &(TargetId, Note)> {
        self.by_target.iter().flatten()
    }
}
