//! The world's random draws, each addressed by what it is for and whom it concerns.

use strum::VariantArray;

use crate::fleet::{Catalog, Controller, Delay, DemandId, Duration, IdMap, Subject, TargetId};
use crate::random::{Random, Stream, SubjectKey};

#[derive(Clone, Copy, Debug, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    Watch,
    Lag,
    Reconcile,
    ApiError,
    Apply,
    Startup,
    Provision,
    Heartbeat,
    Decision,
    Eviction,
}

/// Whom a draw concerns, and which of their draws it is.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    subject: SubjectKey,
    occurrence: u64,
}

impl Address {
    /// Gives each controller draws of its own.
    pub fn by(self, controller: Controller) -> Self {
        Self { occurrence: self.occurrence ^ (controller as u64 + 1) << 56, ..self }
    }
}

pub struct Luck {
    streams: Vec<Stream>,
    targets: IdMap<TargetId, SubjectKey>,
    demands: IdMap<DemandId, SubjectKey>,
}

impl Luck {
    pub fn new(seed: u64, catalog: &Catalog) -> Self {
        let streams = Purpose::VARIANTS.iter().map(|purpose| Stream::new(seed, purpose.into())).collect();
        let mut luck = Self { streams, targets: IdMap::default(), demands: IdMap::default() };
        catalog.targets.iter().for_each(|(id, entry)| luck.learn(id, &entry.name));
        catalog.demands.iter().for_each(|(id, entry)| luck.demands[id] = SubjectKey::of(&entry.name));
        luck
    }

    pub fn learn(&mut self, target: TargetId, name: &str) {
        self.targets[target] = SubjectKey::of(name);
    }

    pub fn key(&self, subject: Subject) -> SubjectKey {
        match subject {
            Subject::Target(id) => self.targets[id],
            Subject::Demand(id) => self.demands[id],
        }
    }

    pub fn of(&self, subject: Subject, occurrence: u32) -> Address {
        Address { subject: self.key(subject), occurrence: occurrence.into() }
    }

    pub fn of_pair(&self, demand: DemandId, target: TargetId, occurrence: u32) -> Address {
        Address { subject: self.demands[demand].with(self.targets[target]), occurrence: occurrence.into() }
    }

    pub fn open(&self, purpose: Purpose, address: Address) -> Random {
        self.streams[purpose as usize].open(address.subject, address.occurrence)
    }

    pub fn delay(&self, purpose: Purpose, address: Address, delay: Delay) -> Duration {
        Duration::millis(self.open(purpose, address).between(delay.min.as_millis(), delay.max.as_millis()))
    }
}
