//! What applying some manifests to a hub would do, beside what its run says.

use serde::Serialize;

use super::Failure;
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

/// A demand that the scheduler cannot place after the change, and whose replicas stay as they were.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Refused {
    pub subject: Name,
    pub why: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Preview {
    /// Those that need a look come first.
    pub manifests: Vec<Manifest>,
    pub added: Vec<Resized>,
    pub deleted: Vec<Resized>,
    pub resized: Vec<Resized>,
    /// The workloads that end with no place, although they are neither deleted nor scaled to 0.
    pub stopped: Vec<Name>,
    pub refused: Vec<Refused>,
    /// The workloads that get a new revision.
    pub released: Vec<String>,
    /// What the change has that the simulation leaves out, or has to assume.
    pub notes: Vec<String>,
    /// The same of the hub itself.
    pub assumptions: Vec<String>,
    /// How many outages were tried after the change, and how many of them are survived.
    pub outages_compared: usize,
    pub outages_survived: usize,
}

impl Preview {
    pub fn changes_nothing(&self) -> bool {
        use ManifestEffect::{Changed, Created, Deleted};
        self.manifests.iter().all(|it| ![Created, Changed, Deleted].contains(&it.effect))
    }

    /// What fails the change without being a finding.
    pub fn failures(&self) -> impl Iterator<Item = Failure> {
        let failure = |subject: &Name, actual: String| Failure {
            check: format!("{}{subject}", Failure::PLACED),
            expected: "a place".to_owned(),
            actual,
        };
        let stopped = self.stopped.iter().map(move |it| failure(it, "none, although it is not deleted".to_owned()));
        stopped.chain(
            self.refused.iter().map(move |it| failure(&it.subject, format!("that the scheduler gave up: {}", it.why))),
        )
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests.iter().filter(|it| it.effect <= ManifestEffect::MatchesNothing)
    }
}
