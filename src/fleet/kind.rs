//! The kinds of target and of demand.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TargetKind {
    #[default]
    Cluster,
    Shard,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    strum::IntoStaticStr,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum DemandKind {
    #[default]
    Workload,
    Workspace,
    Request,
}

impl DemandKind {
    pub fn placed_on(self) -> TargetKind {
        match self {
            Self::Workspace => TargetKind::Shard,
            Self::Workload | Self::Request => TargetKind::Cluster,
        }
    }
}

/// One value for each kind of demand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerKind<T>([T; 3]);

impl<T> PerKind<T> {
    pub fn from_fn(value: impl FnMut(DemandKind) -> T) -> Self {
        Self([DemandKind::Workload, DemandKind::Workspace, DemandKind::Request].map(value))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.0.into_iter()
    }
}

impl<T> Index<DemandKind> for PerKind<T> {
    type Output = T;

    fn index(&self, kind: DemandKind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> IndexMut<DemandKind> for PerKind<T> {
    fn index_mut(&mut self, kind: DemandKind) -> &mut T {
        &mut self.0[kind as usize]
    }
}
