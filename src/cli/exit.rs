//! How the command ends.

use std::fmt::Display;

use super::output;
use crate::experiment::Breakdown;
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
pub struct Stop {
    status: Status,
    why: Diagnostic,
}

impl Stop {
    pub fn broken(what: impl Display, why: impl Display) -> Self {
        Self { status: Status::Broken, why: Diagnostic::new(format!("{what}: {why}")) }
    }

    pub fn report(self) -> Status {
        output::diagnose(&self.why);
        self.status
    }
}

impl From<Breakdown> for Stop {
    fn from(why: Breakdown) -> Self {
        Self { status: Status::Broken, why: Diagnostic::new(why.to_string()) }
    }
}

impl From<Diagnostic> for Stop {
    fn from(why: Diagnostic) -> Self {
        Self { status: Status::BadInput, why }
    }
}
