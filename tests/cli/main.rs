//! The `simulate` command, run as a user runs it.

mod baseline;
mod docs;
mod explain;
mod explore;
mod external;
mod formats;
mod groups;
mod import;
mod import_rules;
mod limits;
mod merge;
mod preview;
mod run;
mod setup;
mod shrink;
mod spellings;
mod support;
mod survive;
mod sweep;
mod versus;
