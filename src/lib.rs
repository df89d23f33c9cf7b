//! A deterministic discrete-event simulator of Kubernetes fleets.

mod fleet;
