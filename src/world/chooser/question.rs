//! The [`Chooser`] trait, and what it is asked.

use crate::fleet::{ControllerName, Delay, Duration};
use crate::random::SubjectKey;

/// What a choice decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceKind {
    /// How long a watch event takes.
    Watch,
    /// How much longer it takes under `lag`.
    Lag,
    /// How long a write takes to reach the hub.
    Reconcile,
    /// Whether a write fails.
    ApiError,
    /// How long a call takes to reach a member.
    Apply,
    /// How long replicas take to start.
    Startup,
    /// How long a machine takes to be made.
    Provision,
    /// A member's phase, and its order among the members that report at one instant.
    Heartbeat,
    /// A controller's or scheduler's own random pick.
    Decision,
    /// Which binding an `evict` without a target hits.
    Eviction,
    /// The gap before an event of the chaos generator at this position in the plan.
    ChaosGap(u32),
    /// The length, numbers and target of one of its events.
    ChaosEvent(u32),
}

/// Says which choice this is, by names and counts that do not depend on what happens to other subjects.
///
/// An address can come up again, as when a call is retried for the same generation of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub kind: ChoiceKind,
    pub subject: SubjectKey,
    /// The controller that it concerns, where each has choices of its own.
    pub controller: Option<ControllerName>,
    /// Which of the subject's choices: a record's version, say, or a count of reconciles.
    pub occurrence: u32,
    /// Counts the draws of an occurrence that needs several.
    pub draw: u32,
}

impl Address {
    /// The `draw` of a delay that has only one value.
    pub const FIXED_DELAY: u32 = u32::MAX;
}

#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// Milliseconds, normally within the range.
    Delay(Delay),
    /// Milliseconds, exponentially distributed.
    Gap { mean: Duration },
    /// A number below this one.
    Below(u64),
    /// 1 if it fails, and otherwise 0.
    Fails { per_million: u64 },
    /// The position of one of these candidates.
    Among { count: usize, key: &'a dyn Fn(usize) -> SubjectKey },
}

pub trait Chooser: dyn_clone::DynClone {
    fn choose(&mut self, address: Address, question: Question<'_>) -> u64;
}

dyn_clone::clone_trait_object!(Chooser);
