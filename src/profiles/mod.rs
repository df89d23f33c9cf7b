//! One folder for each system, with all that is known of it. To add one, add a line to each of the two lists.

use std::sync::LazyLock;

use crate::profile::{Registration, Registry};

pub mod default;
pub mod karmada;
pub mod kcp;
pub mod kubeadmiral;
pub mod kubefleet;
pub mod openmcp;

/// Messages list them in this order.
#[rustfmt::skip]
const ALL: &[&Registration] = &[
    &default::REGISTRATION,
    &kubeadmiral::REGISTRATION,
    &kubefleet::REGISTRATION,
    &karmada::REGISTRATION,
    &kcp::REGISTRATION,
    &openmcp::REGISTRATION,
];

pub fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(ALL));
    &REGISTRY
}
