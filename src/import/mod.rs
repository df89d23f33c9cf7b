//! From what `kubectl get` prints about a hub to a scenario. What each system's objects mean is for its [`Importer`].

mod builder;
mod dump;
mod importer;
pub mod kube;
mod object;
mod summary;
mod text;
mod validate;

pub use builder::{ScenarioBuilder, Target, Workload, merged};
pub use dump::{CONFIGURATION, Dump, DumpRules};
pub use importer::{Imported, Importer, import};
pub use object::{Fields, Object, condition};
pub use summary::{Heading, alternatives};
pub use text::{MAX_DUMP_MIB, documents};
pub use validate::FieldRules;
