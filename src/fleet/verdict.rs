//! How an eviction was judged.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EvictionVerdict {
    PlacementMissing,
    PlacementDeleting,
    PickFixed,
    MultipleBindings,
    BindingMissing,
    AlreadyDeleting,
    NotPropagated,
    /// The copy is not whole, so nothing is lost with it.
    PlacementFailed,
    /// There is none, or the profile does not look at it.
    NoBudget,
    BudgetMisconfigured,
    BudgetAllows {
        available: i64,
        total: i64,
    },
    BudgetBlocks {
        available: i64,
        total: i64,
    },
}

impl EvictionVerdict {
    /// Whether the eviction names something that could be evicted.
    pub fn is_valid(self) -> bool {
        use EvictionVerdict::{BindingMissing, MultipleBindings, PickFixed, PlacementDeleting, PlacementMissing};
        !matches!(self, PlacementMissing | PlacementDeleting | PickFixed | MultipleBindings | BindingMissing)
    }

    pub fn evicts(self) -> bool {
        matches!(self, Self::PlacementFailed | Self::NoBudget | Self::BudgetAllows { .. })
    }

    pub fn is_executed(self) -> bool {
        self.evicts() || self == Self::AlreadyDeleting
    }
}
