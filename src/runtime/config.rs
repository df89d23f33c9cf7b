//! How a controller is run: what it reads from where, and its work queues.

use strum::EnumCount;

use super::queue::QueueConfig;
use crate::fleet::{DemandKind, PerKind, RecordKind};

/// How a controller reads one kind of record. Watch events lag either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Read {
    /// From its cache, which learns of a change when the watch event arrives.
    Cached,
    /// From the hub.
    Live,
}

/// When a controller learns of a write of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnWrites {
    /// From the hub's answer.
    AtOnce,
    /// As it learns of any other, which is how controller-runtime works.
    ByWatch,
}

#[derive(Clone, Copy, Debug)]
pub enum Queues {
    One(QueueConfig),
    /// A queue for each kind of demand. Targets go with workloads.
    PerKind(PerKind<QueueConfig>),
}

#[derive(Clone, Copy, Debug)]
pub struct ControllerConfig {
    /// Absent for a kind that it never looks at.
    reads: [Option<Read>; RecordKind::COUNT],
    /// By the kind of demand that the record serves.
    pub own_writes: PerKind<OwnWrites>,
    pub queues: Queues,
}

impl ControllerConfig {
    pub fn new(read: Read, own_writes: OwnWrites, queues: Queues) -> Self {
        Self { reads: [Some(read); RecordKind::COUNT], own_writes: PerKind::from_fn(|_| own_writes), queues }
    }

    pub fn live(queue: QueueConfig) -> Self {
        Self::new(Read::Live, OwnWrites::AtOnce, Queues::One(queue))
    }

    pub fn cached(queue: QueueConfig) -> Self {
        Self::new(Read::Cached, OwnWrites::ByWatch, Queues::One(queue))
    }

    /// Spares the cache of a controller that looks at clusters and shards alone.
    pub fn only_targets(mut self) -> Self {
        for kind in [RecordKind::Workload, RecordKind::Workspace, RecordKind::Request, RecordKind::Binding] {
            self.reads[kind as usize] = None;
        }
        self
    }

    pub fn reads(&self, kind: RecordKind) -> Option<Read> {
        self.reads[kind as usize]
    }

    pub fn has_cache(&self) -> bool {
        self.reads.contains(&Some(Read::Cached))
    }

    pub fn read_live(&mut self, kinds: &[RecordKind]) {
        kinds.iter().for_each(|kind| self.reads[*kind as usize] = Some(Read::Live));
    }

    /// A controller that gets its first cache this way sees its own writes late.
    pub fn read_all(&mut self, read: Read) {
        if read == Read::Cached && !self.has_cache() {
            self.own_writes = PerKind::from_fn(|_| OwnWrites::ByWatch);
        }
        self.reads = self.reads.map(|earlier| earlier.and(Some(read)));
    }

    /// Gives one kind of demand an upstream's queue. Its records then come by the watch alone.
    pub fn set_upstream(&mut self, kind: DemandKind, queue: QueueConfig) {
        let mut queues = PerKind::from_fn(|kind| self.queue(kind));
        queues[kind] = queue;
        (self.queues, self.own_writes[kind]) = (Queues::PerKind(queues), OwnWrites::ByWatch);
    }

    /// Whether the records of one write reach it together. An upstream keeps a placement in a single object.
    pub fn sees_writes_whole(&self) -> bool {
        self.own_writes.into_values().any(|it| it == OwnWrites::ByWatch)
    }

    pub fn queue(&self, kind: DemandKind) -> QueueConfig {
        match self.queues {
            Queues::One(queue) => queue,
            Queues::PerKind(queues) => queues[kind],
        }
    }

    pub fn map_queues(&mut self, change: impl Fn(QueueConfig) -> QueueConfig) {
        self.queues = match self.queues {
            Queues::One(queue) => Queues::One(change(queue)),
            Queues::PerKind(queues) => Queues::PerKind(PerKind::from_fn(|kind| change(queues[kind]))),
        };
    }
}
