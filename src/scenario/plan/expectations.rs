//! What has to hold for a run to pass.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::fleet::{Cause, DemandId, FindingKind, IntOrPercent, Metric, Name, ParseError, Replicas, Stat, Time};
use crate::keys::{Text, Whole, choice, keys};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Exactly(f64),
    AtLeast(f64),
    AtMost(f64),
    Any,
}

impl Bound {
    pub const NONE: Self = Self::Exactly(0.0);

    pub fn admits(self, value: f64) -> bool {
        !self.is_exceeded_by(value) && !matches!(self, Self::Exactly(least) | Self::AtLeast(least) if value < least)
    }

    pub fn is_exceeded_by(self, value: f64) -> bool {
        matches!(self, Self::Exactly(most) | Self::AtMost(most) if value > most)
    }
}

impl FromStr for Bound {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let text = text.trim();
        let bound = match (text.strip_prefix(">="), text.strip_prefix("<=")) {
            _ if text == "any" => Some(Self::Any),
            (Some(least), _) => number(least).map(Self::AtLeast),
            (_, Some(most)) => number(most).map(Self::AtMost),
            _ => number(text).map(Self::Exactly),
        };
        bound.ok_or_else(|| ParseError(r#"not a bound; write a number, ">=1", "<=3" or "any""#.to_owned()))
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(number) => write!(out, "{number}"),
            Self::AtLeast(number) => write!(out, "at least {number}"),
            Self::AtMost(number) => write!(out, "at most {number}"),
            Self::Any => out.write_str("any number"),
        }
    }
}

#[derive(Clone, Debug)]
pub enum FindingBound {
    Total(Bound),
    /// A cause that is left out is expected 0 times.
    ByCause(BTreeMap<Cause, Bound>),
}

#[derive(Clone, Debug)]
pub enum Running {
    Total(Bound),
    /// Without zeros.
    ByTarget(BTreeMap<Name, Replicas>),
}

/// Bounds on the state of the fleet at one moment.
#[derive(Clone, Debug, Default)]
pub struct StateBounds {
    /// The name as written, the demands that it stands for, and the bound on their sum.
    pub running: Vec<(Name, Vec<DemandId>, Running)>,
    /// The same for the copies that wholly run the newest revision.
    pub updated: Vec<(Name, Vec<DemandId>, Bound)>,
    pub bindings: Option<Bound>,
}

/// The least that each of some demands may run once it has been met.
#[derive(Clone, Debug)]
pub struct Floor {
    pub demands: Vec<DemandId>,
    pub least: IntOrPercent,
}

choice!(FindingKind, "kind of finding");
choice!(Cause, "cause");

keys! {
    pub struct AlreadySo in "[[already_so]]" {
        /// Such as "failed_scale_up"
        kind: FindingKind,
        /// What the import saw behind it
        cause: Option<Cause>,
        /// Whom it is about
        subject: Text,
        /// Only on this cluster or shard
        target: Option<Text>,
        /// The most replicas that it may be about
        replicas: Whole<0, { i64::MAX }> = 0,
        /// Whether it passes by itself, so that one that lasts is new
        ends: bool = false,
    }
}

#[derive(Clone, Debug, Default)]
pub struct Expectations {
    /// A kind that is left out is expected 0 times.
    pub findings: BTreeMap<FindingKind, FindingBound>,
    pub ignore_unavoidable: bool,
    pub already_so: Vec<AlreadySo>,
    pub end: StateBounds,
    pub floors: Vec<Floor>,
    pub metrics: Vec<(Metric, Bound)>,
    pub stats: Vec<(Stat, Bound)>,
}

#[derive(Clone, Debug)]
pub struct Assertion {
    pub at: Time,
    pub bounds: StateBounds,
}
