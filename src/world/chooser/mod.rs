//! Everything that could have gone otherwise is a [`Question`] at an [`Address`], and one [`Chooser`] answers it.
//! [`Pins`] then make single steps go otherwise, and shift no draw.

mod choices;
mod pins;
mod question;
mod streams;

pub use choices::{Choices, Draws};
pub use pins::{Fired, Picks, Pins};
#[cfg(feature = "internals")]
pub use question::{Address, Question};
pub use question::{ChoiceKind, Chooser};
pub use streams::RandomStreams;
