//! A deterministic discrete-event simulator of Kubernetes fleets.

mod checks;
mod engine;
mod experiment;
mod fleet;
mod random;
mod report;
mod results;
mod scenario;
mod scheduler;
mod trace;
mod world;
