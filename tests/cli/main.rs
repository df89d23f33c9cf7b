//! The `simulate` command, run as a user runs it.

mod baseline;
mod explain;
mod formats;
mod run;
mod shrink;
mod support;
mod sweep;
