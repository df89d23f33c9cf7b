//! One demand's copies, by target.

use smallvec::SmallVec;

use super::copy::MemberCopy;
use crate::fleet::{TargetId, by_target, visits};

/// Copies are large and arrive in any order, so only an index of them is kept sorted.
#[derive(Clone, Default)]
pub struct Copies {
    all: by_target::List<MemberCopy>,
    /// Each target, with the position of its copy.
    index: SmallVec<[(TargetId, u32); 4]>,
}

impl Copies {
    /// In the order of their targets' ids.
    pub fn iter(&self) -> impl Iterator<Item = &MemberCopy> + Clone {
        self.index.iter().inspect(|_| visits::add(1)).map(|(_, position)| &self.all[*position as usize])
    }

    pub(super) fn len(&self) -> usize {
        self.all.len()
    }

    /// Where the target is in the index, or would be.
    fn find(&self, target: TargetId) -> Result<usize, usize> {
        let entry = by_target::first_at_or_after(&self.index, target, |it| it.0);
        if self.index.get(entry).is_some_and(|it| it.0 == target) { Ok(entry) } else { Err(entry) }
    }

    pub(super) fn get(&self, target: TargetId) -> Option<&MemberCopy> {
        self.all.get(self.index[self.find(target).ok()?].1 as usize)
    }

    pub(super) fn get_mut(&mut self, target: TargetId) -> Option<&mut MemberCopy> {
        let position = self.index[self.find(target).ok()?].1;
        self.all.get_mut(position as usize)
    }

    /// Makes the copy if it is missing, and says whether it did.
    pub(super) fn get_or_make(&mut self, target: TargetId) -> (&mut MemberCopy, bool) {
        match self.find(target) {
            Ok(entry) => (&mut self.all[self.index[entry].1 as usize], false),
            Err(entry) => {
                let position = self.all.len();
                self.index.insert(entry, (target, position as u32));
                by_target::insert(&mut self.all, position, MemberCopy::on(target));
                (&mut self.all[position], true)
            }
        }
    }

    /// Returns whether there was one.
    pub(super) fn remove(&mut self, target: TargetId) -> bool {
        let Ok(entry) = self.find(target) else { return false };
        let ((_, position), last) = (self.index.remove(entry), self.all.len() - 1);
        if let Ok(moved) = self.find(self.all[last].target) {
            self.index[moved].1 = position;
        }
        self.all.swap(position as usize, last);
        by_target::remove(&mut self.all, last);
        true
    }
}
