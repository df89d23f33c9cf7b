//! Controllers that several profiles use. Where profiles differ, each has a small trait whose provided methods are
//! the `default` profile's behaviour. None of them can see a member.

pub mod eviction;
pub mod health;
pub mod lifecycle;
pub mod migration;
pub mod provisioner;
pub mod retirement;
pub mod scheduling;
pub mod sync;
