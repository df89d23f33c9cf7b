//! The APIs that a cluster serves.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Name;

/// A resource and its group, like `deployments.apps`.
pub type Api = Name;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Apis {
    #[default]
    All,
    Only(Arc<BTreeSet<Api>>),
}

impl Apis {
    pub fn first_missing<'a>(&self, needed: &'a [Api]) -> Option<&'a Api> {
        match self {
            Self::All => None,
            Self::Only(served) => needed.iter().find(|api| !served.contains(*api)),
        }
    }

    pub fn serve(&self, needed: &[Api]) -> bool {
        self.first_missing(needed).is_none()
    }
}
