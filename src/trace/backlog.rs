//! How far a view is behind the hub.

use strum::EnumCount;

use crate::fleet::{RecordKind, Time};

/// For each kind of record, when the oldest write was made that has not reached the view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backlog([Option<Time>; RecordKind::COUNT]);

impl Backlog {
    pub fn set(&mut self, kind: RecordKind, oldest: Option<Time>) {
        self.0[kind as usize] = oldest;
    }

    /// A watch keeps the order within a kind, so all that was written before the oldest has arrived.
    pub fn may_hold(&self, kind: RecordKind, written_at: Time) -> bool {
        self.0[kind as usize].is_some_and(|oldest| oldest <= written_at)
    }
}
