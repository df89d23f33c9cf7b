//! What only openMCP can be told.

use std::sync::LazyLock;

use super::problems;
use crate::fleet::{Labels, Name, Problem, Purpose, Selector};

/// Where a request looks for clusters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    #[default]
    Cluster,
    Namespaced,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    #[default]
    Balanced,
    Simple,
    Random,
}

/// What the API server appends to a generated name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Suffix {
    #[default]
    Random,
    /// `00001` onward, so that expectations can name the clusters.
    Counter,
}

#[derive(Clone, Debug, Default)]
pub struct OpenMcpSettings {
    pub scope: Scope,
    pub strategy: Strategy,
    /// The clusters that the scheduler handles at all.
    pub selector: Selector,
    pub suffix: Suffix,
}

/// One purpose's mapping.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The purpose is missing from the operator's configuration.
    pub unmapped: bool,
    pub selector: Selector,
    pub name: Option<Name>,
    pub generate_name: Option<Name>,
    pub namespace: Option<Name>,
    pub labels: Labels,
    /// What else its clusters serve.
    pub purposes: Vec<Name>,
}

impl Template {
    pub(super) fn of(purpose: &Purpose) -> Result<&Self, Problem> {
        static DEFAULT: LazyLock<Template> = LazyLock::new(Template::default);
        Some(purpose.profile_data.get().unwrap_or(&*DEFAULT))
            .filter(|it: &&Self| !it.unmapped)
            .ok_or(problems::UNKNOWN_PURPOSE)
    }

    pub(super) fn namespace_for(&self, request: &str) -> Name {
        self.namespace.clone().unwrap_or_else(|| namespace_of(request).into())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterOptions {
    pub namespace: Option<Name>,
    /// What its own spec says. The scheduler writes it and never reads it.
    pub exclusive: bool,
}

pub fn namespace_of(name: &str) -> &str {
    name.split_once('/').map_or("default", |(namespace, _)| namespace)
}
