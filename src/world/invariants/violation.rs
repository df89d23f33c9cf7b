//! What an invariant returns.

/// Says what is wrong.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Violation(pub String);

pub type Checked = Result<(), Violation>;

/// Returns a violation with that message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::world::invariants::violation::Violation(format!($($message)+)));
        }
    };
}

pub(super) use require;
