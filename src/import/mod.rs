//! From what `kubectl get` prints about a hub to a scenario. What each system's objects mean is for its [`Importer`].

mod admit;
mod apply;
mod builder;
mod change;
mod dump;
mod entries;
mod imported;
mod importer;
pub mod kube;
mod load;
mod merge;
mod object;
pub mod overrides;
pub mod pods;
mod source;
mod summary;
mod text;
mod toml_text;
mod validate;

pub use apply::{Applied, Outcome, apply, delete};
pub use builder::ScenarioBuilder;
pub use change::{CHANGED_AT, Change};
pub use dump::{CONFIGURATION, Dump, DumpRules};
pub use entries::{Entry, Target, Workload, merged};
pub use imported::Imported;
pub use importer::{Importer, System, detect, import, read};
pub use load::Unlisted;
pub use object::{Fields, Object, condition};
pub use source::{KeyFields, Source};
pub use summary::{FAILED_COPY_RUNS, Heading, alternatives};
pub use text::{MAX_DUMP_MIB, documents};
pub use validate::FieldRules;
