//! How the command ends.

use std::fmt::Display;

use crate::experiment::survey::SurveyError;
use crate::experiment::{RunError, TooManyBindings};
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

pub fn too_large(run: &str, why: TooManyBindings) -> Diagnostic {
    Diagnostic::new(format!("{run}: {why}")).help("--max-bindings raises the limit; 500000 bindings take about 1 GiB")
}

impl From<RunError> for CommandError {
    fn from(why: RunError) -> Self {
        match why {
            RunError::TooLarge { run, why } => too_large(&run, why).into(),
            other => Self { status: Status::Broken, why: Diagnostic::new(other.to_string()) },
        }
    }
}

impl From<SurveyError> for CommandError {
    fn from(why: SurveyError) -> Self {
        match why {
            SurveyError::Input(why) => why.into(),
            SurveyError::Run(why) => why.into(),
        }
    }
}

impl From<Diagnostic> for CommandError {
    fn from(why: Diagnostic) -> Self {
        Self { status: Status::BadInput, why }
    }
}
