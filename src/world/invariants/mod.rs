//! Checks of the simulator itself, in debug builds and tests. A violation is a bug in fleetsim, never a finding.

mod audit;
mod caches;
mod indexes;
mod replicas;
mod room;
#[cfg(test)]
mod tests;
mod versions;
mod violation;
mod workers;

pub use audit::Invariants;
pub use violation::Checked;
