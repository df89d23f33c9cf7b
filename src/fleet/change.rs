//! One write to one record, as a watch delivers it.

use std::sync::Arc;

use super::{Binding, Demand, DemandKind, Subject, Target, TargetId, TargetKind};

/// The kinds of record. Each has its own watch, so order holds within a kind but not between kinds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumCount,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum RecordKind {
    Cluster,
    Shard,
    Workload,
    Workspace,
    Request,
    Binding,
}

/// A record before and after. `old` is absent when it is created; `gone` when this write removed it.
#[derive(Clone, Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "most changes are to bindings, and a box would be an allocation for each"
)]
// As for `Fact`: it is matched on very often.
#[repr(u8)]
pub enum Change {
    Target { old: Option<Arc<Target>>, new: Arc<Target>, gone: bool },
    Demand { old: Option<Arc<Demand>>, new: Arc<Demand>, gone: bool },
    Binding { old: Option<Binding>, new: Binding, gone: bool },
}

impl Change {
    pub fn kind(&self) -> RecordKind {
        match self {
            Self::Target { new, .. } => match new.kind {
                TargetKind::Cluster => RecordKind::Cluster,
                TargetKind::Shard => RecordKind::Shard,
            },
            Self::Demand { new, .. } => match new.kind() {
                DemandKind::Workload => RecordKind::Workload,
                DemandKind::Workspace => RecordKind::Workspace,
                DemandKind::Request => RecordKind::Request,
            },
            Self::Binding { .. } => RecordKind::Binding,
        }
    }

    /// The target itself, or a binding's.
    pub fn target(&self) -> Option<TargetId> {
        match self {
            Self::Target { new, .. } => Some(new.id),
            Self::Binding { new, .. } => Some(new.target),
            Self::Demand { .. } => None,
        }
    }

    /// This change and the next to the same record, as one. Absent if they are to different records, as they are if
    /// the name has been deleted and used again.
    pub fn merged_with(&self, next: &Self) -> Option<Self> {
        match (self, next.clone()) {
            (Self::Target { old, new: first, gone: false }, Self::Target { new, gone, .. }) if first.id == new.id => {
                Some(Self::Target { old: old.clone(), new, gone })
            }
            (Self::Demand { old, new: first, gone: false }, Self::Demand { new, gone, .. }) if first.id == new.id => {
                Some(Self::Demand { old: old.clone(), new, gone })
            }
            (Self::Binding { old, new: first, .. }, Self::Binding { new, gone, .. }) if first.id == new.id => {
                Some(Self::Binding { old: *old, new, gone })
            }
            _ => None,
        }
    }

    /// Whether the record both came and went.
    pub fn is_void(&self) -> bool {
        matches!(
            self,
            Self::Target { old: None, gone: true, .. }
                | Self::Demand { old: None, gone: true, .. }
                | Self::Binding { old: None, gone: true, .. }
        )
    }

    /// A binding's subject is its demand.
    pub fn subject(&self) -> Subject {
        match self {
            Self::Target { new, .. } => Subject::Target(new.id),
            Self::Demand { new, .. } => Subject::Demand(new.id),
            Self::Binding { new, .. } => Subject::Demand(new.demand),
        }
    }
}
