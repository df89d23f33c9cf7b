//! What the detectors report.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

use super::{Aspect, Finalizer, Name, Replicas, RevisionNumber, Time, Unneeded};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Display,
    EnumString,
    VariantNames,
    IntoStaticStr,
    VariantArray,
    Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    FailedScaleUp,
    OrphanedBinding,
    LostReplicas,
    Misplacement,
    Leak,
    Overcommit,
    BudgetViolation,
    StuckDrain,
    Disruption,
    NoConvergence,
    PolicyViolation,
    StalledEvent,
    StuckRollout,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Display,
    EnumString,
    IntoStaticStr,
    Deserialize,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    TerminatingCluster,
    MissingApi,
    Unreachable,
    NoCapacity,
    NoEligibleTarget,
    NeverWoken,
    NotPlaced,
    NotDelivered,
    StillStarting,
    OwnerGone,
    TargetGone,
    StuckFinalizer,
    Cordoned,
    NotEligible,
    UnboundCopy,
    UnusedCluster,
    Capacity,
    Tenancy,
    MinAvailable,
    MaxUnavailable,
    Budget,
    Pinned,
    GaveUp,
    NoReplacement,
    ReplacementNotRunning,
    StillWriting,
    EventLimit,
    Ineligible,
    AboveMax,
    TooManyClusters,
    Surplus,
    Spread,
    Drain,
    Replicas,
    Recovery,
    FailingRevision,
    NoAllowance,
    Degraded,
    Misreported,
    DeleteRefused,
}

impl FindingKind {
    /// Whether it is a state that lasted too long, and not a single act.
    pub fn is_lasting_state(self) -> bool {
        !matches!(
            self,
            Self::Misplacement | Self::Overcommit | Self::BudgetViolation | Self::Disruption | Self::NoConvergence
        )
    }

    /// The causes that a finding of this kind can have.
    pub fn causes(self) -> &'static [Cause] {
        use Cause::*;
        match self {
            Self::FailedScaleUp | Self::LostReplicas => &[
                TerminatingCluster,
                MissingApi,
                Unreachable,
                TargetGone,
                NoCapacity,
                NoEligibleTarget,
                NeverWoken,
                NotPlaced,
                NotDelivered,
                StillStarting,
                FailingRevision,
                Degraded,
                Misreported,
            ],
            Self::OrphanedBinding => &[OwnerGone, TargetGone, StuckFinalizer, DeleteRefused],
            Self::Misplacement => &[TargetGone, TerminatingCluster, Cordoned, MissingApi, NotEligible],
            Self::Leak => &[UnboundCopy, UnusedCluster],
            Self::Overcommit => &[Capacity, Tenancy],
            Self::BudgetViolation => &[MinAvailable, MaxUnavailable],
            Self::StuckDrain => &[Budget, Pinned, NoCapacity, GaveUp],
            Self::Disruption => &[NoReplacement, ReplacementNotRunning],
            Self::NoConvergence => &[StillWriting, EventLimit],
            Self::PolicyViolation => &[Ineligible, AboveMax, TooManyClusters, Surplus, Spread],
            Self::StalledEvent => &[Drain, Cause::Replicas, Recovery],
            Self::StuckRollout => &[
                FailingRevision,
                NoAllowance,
                Unreachable,
                NeverWoken,
                TerminatingCluster,
                Degraded,
                Misreported,
                MissingApi,
                NoCapacity,
                StillStarting,
            ],
        }
    }
}

/// Why replicas that break their policy are no finding, and only a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    ReplacementNotRunning,
    /// Their replacement fits nowhere.
    NoPlace,
    /// The profile's policy language means to leave them alone.
    IgnoredOncePlaced,
}

/// The figures behind a finding, at its worst moment. Each kind fills in those that it has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Detail {
    /// Replicas, tenants or bindings that there were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub have: Option<i64>,
    /// How many were wanted, allowed or required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub want: Option<i64>,
    /// How many replicas the cause accounts for on the finding's target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_target: Option<Replicas>,
    /// The API, resource or demand that the cause is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finalizer: Option<Finalizer>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub held_by_rollout: bool,
    /// Whether the target has left the fleet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_left: bool,
    /// The newest, if it is about a release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<RevisionNumber>,
    /// Whether the member refuses to delete the copy.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete_refused: bool,
    /// Only a note has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excuse: Option<Excuse>,
    /// The rule of its policy that is broken.
    #[serde(skip)]
    pub aspect: Option<Aspect>,
    #[serde(skip)]
    pub unneeded: Option<Unneeded>,
    /// Since when missing replicas have had a place to go.
    #[serde(skip)]
    pub room_since: Option<Time>,
    /// A target on which unplaced replicas would fit.
    #[serde(skip)]
    pub room_on: Option<Name>,
}

/// One episode of one thing going wrong for one subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub cause: Cause,
    pub subject: Name,
    pub target: Option<Name>,
    #[serde(rename = "since_ms")]
    pub since: Time,
    /// Absent if it lasted to the end of the run.
    #[serde(rename = "until_ms")]
    pub until: Option<Time>,
    /// The most replicas that were missing at once.
    pub missing: Replicas,
    /// Whether the control plane is at fault, and not the size of the fleet or an outage.
    pub avoidable: bool,
    #[serde(flatten)]
    pub detail: Detail,
}

impl Finding {
    pub fn new(kind: FindingKind, cause: Cause, subject: &Name, since: Time) -> Self {
        let (subject, detail) = (subject.clone(), Detail::default());
        Self { kind, cause, subject, target: None, since, until: None, missing: 0, avoidable: false, detail }
    }

    pub fn on(self, target: &Name) -> Self {
        Self { target: Some(target.clone()), ..self }
    }
}
