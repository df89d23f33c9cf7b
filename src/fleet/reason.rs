//! Why a scheduler decided as it did.

/// Why a target is no candidate for a demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    NotListed,
    Selector,
    Taint,
    MissingApi,
    Unready,
    Terminating,
    Cordoned,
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
}
