//! The `openmcp` sub-tables.

use std::sync::LazyLock;

use super::problems;
use crate::fleet::{Labels, Name, Problem, Purpose, Selector};
use crate::keys::{Identifier, Whole, choice, keys};

/// Where a request looks for clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    Balanced,
    Simple,
    Random,
}

/// What the API server appends to a generated name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Suffix {
    Random,
    /// `00001` onward, so that expectations can name the clusters.
    Counter,
}

choice!(Scope, "scope");
choice!(Strategy, "strategy");
choice!(Suffix, "suffix");

keys! {
    pub struct OpenMcpSettings: Default in "[scheduler.openmcp]" {
        /// Where clusters are looked for
        scope: Scope = Scope::Cluster,
        /// How one is chosen
        strategy: Strategy = Strategy::Balanced,
        /// Which clusters the scheduler sees
        selector: Selector = Selector::default(),
        /// How generated names end
        suffix: Suffix = Suffix::Random,
    }
}

keys! {
    /// One purpose's mapping in the operator's configuration.
    pub struct Template: Default in "`openmcp`" {
        /// The scheduler knows this purpose
        mapped: bool = true,
        /// Which clusters may serve it
        selector: Selector = Selector::default(),
        /// Of a cluster made for it
        name: Option<Identifier>,
        /// A prefix for that name
        generate_name: Option<Identifier>,
        /// Of a cluster made for it
        namespace: Option<Identifier>,
        /// Of a cluster made for it
        labels: Labels = Labels::new(),
        /// What such a cluster also serves
        purposes: Vec<Identifier> = Vec::new(),
    }
}

keys! {
    pub struct ClusterKeys in "`openmcp`" {
        /// Of its record
        namespace: Option<Identifier>,
        /// Claims of requests that are gone
        stale_claims: Whole<0, 1000, u32> = 0_u32,
    }
}

pub fn namespace_of(name: &str) -> &str {
    name.split_once('/').map_or("default", |(namespace, _)| namespace)
}

impl Template {
    pub fn of(purpose: &Purpose) -> Result<&Self, Problem> {
        static DEFAULT: LazyLock<Template> = LazyLock::new(Template::default);
        Some(purpose.profile_data.get().unwrap_or(&*DEFAULT))
            .filter(|it: &&Self| it.mapped)
            .ok_or(problems::UNKNOWN_PURPOSE)
    }

    pub fn namespace_for(&self, request: &str) -> Name {
        self.namespace.clone().unwrap_or_else(|| namespace_of(request).into())
    }
}
