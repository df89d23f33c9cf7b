//! The answer to an eviction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvictionResult {
    /// It names nothing that could be evicted.
    Invalid,
    Refused,
    AlreadyDone,
    Granted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvictionVerdict {
    BindingMissing,
    /// There is none, or the profile does not look at it.
    NoBudget,
    BudgetAllows {
        available: i64,
        total: i64,
    },
    BudgetBlocks {
        available: i64,
        total: i64,
    },
    /// A verdict that only one profile has.
    Other {
        code: &'static str,
        result: EvictionResult,
    },
}

impl EvictionVerdict {
    /// As the trace writes it.
    pub fn code(self) -> &'static str {
        match self {
            Self::BindingMissing => "binding_missing",
            Self::NoBudget => "no_budget",
            Self::BudgetAllows { .. } => "budget_allows",
            Self::BudgetBlocks { .. } => "budget_blocks",
            Self::Other { code, .. } => code,
        }
    }

    fn result(self) -> EvictionResult {
        match self {
            Self::BindingMissing => EvictionResult::Invalid,
            Self::NoBudget | Self::BudgetAllows { .. } => EvictionResult::Granted,
            Self::BudgetBlocks { .. } => EvictionResult::Refused,
            Self::Other { result, .. } => result,
        }
    }

    pub fn is_valid(self) -> bool {
        self.result() != EvictionResult::Invalid
    }

    pub fn evicts(self) -> bool {
        self.result() == EvictionResult::Granted
    }

    pub fn is_executed(self) -> bool {
        matches!(self.result(), EvictionResult::Granted | EvictionResult::AlreadyDone)
    }
}
