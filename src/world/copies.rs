//! One demand's copies, by target.

use super::copy::MemberCopy;
use crate::fleet::{ByTarget, TargetId, visits};

#[derive(Clone, Default)]
pub struct Copies(ByTarget<MemberCopy>);

impl Copies {
    /// In the order of their targets' ids.
    pub fn iter(&self) -> impl Iterator<Item = &MemberCopy> + Clone {
        self.0.iter().inspect(|_| visits::add(1))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, target: TargetId) -> Option<&MemberCopy> {
        self.0.on(target).first()
    }

    pub(super) fn get_mut(&mut self, target: TargetId) -> Option<&mut MemberCopy> {
        self.0.on_mut(target).first_mut()
    }

    /// Makes the copy if it is missing, and says whether it did.
    pub(super) fn get_or_make(&mut self, target: TargetId) -> (&mut MemberCopy, bool) {
        let is_new = self.get(target).is_none();
        if is_new {
            self.0.insert(0, MemberCopy::on(target));
        }
        (&mut self.0.on_mut(target)[0], is_new)
    }

    /// Returns whether there was one.
    pub(super) fn remove(&mut self, target: TargetId) -> bool {
        let is_there = self.get(target).is_some();
        if is_there {
            self.0.remove(target, 0);
        }
        is_there
    }
}
