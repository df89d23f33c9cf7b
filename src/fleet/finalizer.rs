//! Finalizers, which hold a deleted record on the hub until their controllers remove them.

use serde::Serialize;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Finalizer {
    Scheduler,
    Sync,
    /// Belongs to somebody outside the simulated control plane.
    Foreign,
    Lifecycle,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Finalizers(u8);

impl Finalizers {
    pub const NONE: Self = Self(0);

    pub const fn with(self, finalizer: Finalizer) -> Self {
        Self(self.0 | 1 << finalizer as u8)
    }

    pub const fn without(self, finalizer: Finalizer) -> Self {
        Self(self.0 & !(1 << finalizer as u8))
    }

    pub const fn has(self, finalizer: Finalizer) -> bool {
        self.0 & 1 << finalizer as u8 != 0
    }

    pub const fn bits(self) -> u8 {
        self.0
    }

    pub fn iter(self) -> impl Iterator<Item = Finalizer> {
        Finalizer::VARIANTS.iter().copied().filter(move |finalizer| self.has(*finalizer))
    }
}
