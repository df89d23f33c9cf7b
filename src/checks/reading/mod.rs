//! The detectors' own reading of policy, room and budgets.
//!
//! It calls no predicate that a scheduler or controller uses, so that a mistake in one of those cannot hide itself.

pub mod budget;
pub mod eligibility;
pub mod fit;
pub mod reports;
pub mod room;
pub mod spread;
pub mod wants;
