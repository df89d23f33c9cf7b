//! How far a view is behind the hub.

use strum::EnumCount;

use crate::fleet::RecordKind;

/// A number of writes for each kind of record. A watch keeps the order within a kind, so that tells which they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteCounts([u32; RecordKind::COUNT]);

/// The position of a write among those of its kind.
#[derive(Clone, Copy, Debug)]
pub struct WriteNumber(RecordKind, u32);

impl WriteCounts {
    pub fn set(&mut self, kind: RecordKind, count: usize) {
        self.0[kind as usize] = count as u32;
    }

    /// Counts one more write.
    pub fn add(&mut self, kind: RecordKind) -> WriteNumber {
        self.0[kind as usize] += 1;
        WriteNumber(kind, self.0[kind as usize])
    }

    pub fn without(self, latest: Self) -> Self {
        Self(std::array::from_fn(|kind| self.0[kind].saturating_sub(latest.0[kind])))
    }

    pub fn includes(self, WriteNumber(kind, number): WriteNumber) -> bool {
        number <= self.0[kind as usize]
    }
}
