//! A deterministic discrete-event simulator of Kubernetes fleets.

mod checks;
mod engine;
mod fleet;
mod random;
mod scenario;
mod scheduler;
mod trace;
mod world;
