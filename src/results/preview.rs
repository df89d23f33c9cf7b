//! What applying some manifests to a hub would do, beside what its run says.

use serde::Serialize;

use crate::fleet::{Name, Replicas};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ManifestEffect {
    /// It is to be deleted, and the hub does not have it.
    NotOnHub,
    /// No workload or cluster depends on it.
    MatchesNothing,
    Created,
    Changed,
    Deleted,
    /// It changes the object, but nothing that is simulated.
    NoEffect,
    /// Its kind is not simulated.
    NotModelled,
    Unchanged,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Manifest {
    pub file: String,
    /// Its kind and name.
    pub object: String,
    pub effect: ManifestEffect,
    /// The workloads and clusters that it changes, where that can be told.
    pub subjects: Vec<String>,
}

/// How many of a demand's replicas run in the end, without the change and with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resized {
    pub subject: Name,
    pub before: Replicas,
    pub after: Replicas,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Preview {
    /// Those that need a look come first.
    pub manifests: Vec<Manifest>,
    pub added: Vec<Resized>,
    pub deleted: Vec<Resized>,
    pub resized: Vec<Resized>,
    /// The workloads that get a new revision.
    pub released: Vec<String>,
    /// What the change has that the simulation leaves out, or has to assume.
    pub notes: Vec<String>,
    /// How many outages were tried before and after.
    pub outages_compared: usize,
}

impl Preview {
    pub fn changes_nothing(&self) -> bool {
        use ManifestEffect::{Changed, Created, Deleted};
        self.manifests.iter().all(|it| ![Created, Changed, Deleted].contains(&it.effect))
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests.iter().filter(|it| it.effect <= ManifestEffect::MatchesNothing)
    }
}
