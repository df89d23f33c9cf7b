//! How the command ends.

use std::fmt::Display;

use crate::experiment::RunError;
use crate::keys::Diagnostic;

/// Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    Broken = 3,
}

/// An error that ends the command.
pub struct CommandError {
    pub status: Status,
    pub why: Diagnostic,
}

impl CommandError {
    pub fn broken(what: impl Display, why: impl Display) -> Self {
        Self { status: Status::Broken, why: Diagnostic::new(format!("{what}: {why}")) }
    }
}

impl From<RunError> for CommandError {
    fn from(why: RunError) -> Self {
        Self { status: Status::Broken, why: Diagnostic::new(why.to_string()) }
    }
}

impl From<Diagnostic> for CommandError {
    fn from(why: Diagnostic) -> Self {
        Self { status: Status::BadInput, why }
    }
}
