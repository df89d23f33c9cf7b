//! What one reconcile wants done: writes to the hub, calls to members, and when to run again.

use std::collections::VecDeque;

use super::call::{Call, MachineOrder};
use super::write::{Op, Write};
use crate::fleet::{Duration, Time};

/// When to reconcile a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Requeue {
    /// Not until an event queues it.
    #[default]
    Never,
    /// As `Never`, but calls are still open, so its back-off is not reset yet.
    Waiting,
    Now,
    At(Time),
    After(Duration),
    AfterBackoff,
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Made one after another, each taking time.
    pub writes: VecDeque<Write>,
    /// Whether to go on with the other writes after one fails.
    pub continue_on_error: bool,
    pub calls: Vec<Call>,
    pub orders: Vec<MachineOrder>,
    /// Applies unless a write fails.
    pub requeue: Requeue,
    /// Whether it has done nothing, and would again for as long as its view stays the same.
    pub is_poll: bool,
}

impl Job {
    /// No work but to run again.
    pub fn requeue(requeue: Requeue) -> Self {
        Self { requeue, ..Self::default() }
    }

    /// Each op is a write of its own, so other events can fall between them.
    pub fn one_by_one(ops: impl IntoIterator<Item = Op>, requeue: Requeue) -> Self {
        Self { writes: ops.into_iter().map(Write::single).collect(), requeue, ..Self::default() }
    }

    pub fn writing(write: Write, requeue: Requeue) -> Self {
        let mut job = Self::requeue(requeue);
        job.add(write);
        job
    }

    /// A write without ops is left out.
    pub fn add(&mut self, write: Write) {
        if !write.ops.is_empty() {
            self.writes.push_back(write);
        }
    }
}
