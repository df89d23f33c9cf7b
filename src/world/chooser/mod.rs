//! Everything that could have gone otherwise is a [`Question`] at an [`Address`], and one [`Chooser`] answers it.

mod choices;
mod question;
mod streams;

pub use choices::{Choices, Draws};
#[cfg(feature = "internals")]
pub use question::{Address, Question};
pub use question::{ChoiceKind, Chooser};
pub use streams::RandomStreams;
