//! Sums over a demand's targets. Those of a wide demand are kept, and updated only where something has changed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Debug;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::change_log::Tail;
use super::{Binding, DemandId, Records, SpecId, TargetId, visits};

fn plus<const N: usize>(one: [i64; N], other: [i64; N]) -> [i64; N] {
    std::array::from_fn(|at| one[at] + other[at])
}

/// What one target, or one binding on it, adds.
#[derive(Clone, Debug, PartialEq)]
pub struct Part<const N: usize, K> {
    pub counts: [i64; N],
    /// Where the target goes in [`Summary::listed`]. Absent if it is not to be listed.
    pub key: Option<K>,
}

impl<const N: usize, K> From<[i64; N]> for Part<N, K> {
    fn from(counts: [i64; N]) -> Self {
        Self { counts, key: None }
    }
}

impl<const N: usize, K: Ord> Part<N, K> {
    /// It has the least of their keys.
    pub fn of_all(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold([0; N].into(), |all, it| Self {
            counts: plus(all.counts, it.counts),
            key: all.key.into_iter().chain(it.key).min(),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary<const N: usize, K> {
    pub total: [i64; N],
    pub listed: BTreeSet<(K, TargetId)>,
}

impl<const N: usize, K: Ord> Summary<N, K> {
    fn new() -> Self {
        Self { total: [0; N], listed: BTreeSet::new() }
    }

    fn add(&mut self, target: TargetId, part: Part<N, K>) {
        self.total = plus(self.total, part.counts);
        self.listed.extend(part.key.map(|key| (key, target)));
    }

    fn remove(&mut self, target: TargetId, part: Part<N, K>) {
        self.total = plus(self.total, part.counts.map(|it| -it));
        part.key.into_iter().for_each(|key| _ = self.listed.remove(&(key, target)));
    }
}

#[derive(Clone, Debug)]
struct Known<const N: usize, K> {
    spec: SpecId,
    /// Where each log ended.
    ends: [usize; 3],
    expired: Vec<TargetId>,
    parts: FxHashMap<TargetId, Part<N, K>>,
    summary: Summary<N, K>,
}

impl<const N: usize, K: Clone + Ord> Known<N, K> {
    fn set(&mut self, target: TargetId, part: Part<N, K>) {
        let is_nothing = part == [0; N].into();
        let earlier = if is_nothing { self.parts.remove(&target) } else { self.parts.insert(target, part.clone()) };
        if earlier.as_ref() != Some(&part) {
            earlier.into_iter().for_each(|it| self.summary.remove(target, it));
            self.summary.add(target, part);
        }
    }
}

/// Serves one set of records and one kind of sum for its whole life. Beside the sums, it can list targets by a key.
///
/// What a target adds may depend on the demand's spec, on its bindings there and on the target's record. If it depends
/// on more, `other_changes` has to list the targets on which that changes.
#[derive(Clone, Debug)]
pub struct TargetSums<const N: usize, K = ()> {
    known: FxHashMap<DemandId, Known<N, K>>,
    reads_targets: bool,
}

impl<const N: usize, K> Default for TargetSums<N, K> {
    fn default() -> Self {
        Self { known: FxHashMap::default(), reads_targets: true }
    }
}

impl<const N: usize> TargetSums<N> {
    pub fn over_bindings(
        &mut self,
        view: &Records,
        id: DemandId,
        other_changes: &Tail,
        part: impl Fn(&Binding) -> [i64; N],
    ) -> [i64; N] {
        self.summary_of_bindings(view, id, other_changes, |binding| part(binding).into()).total
    }

    /// `targets` lists, once each, all that may add something.
    pub fn over<I: Iterator<Item = TargetId>>(
        &mut self,
        view: &Records,
        id: DemandId,
        other_changes: &Tail,
        targets: impl Fn() -> I,
        part: impl Fn(TargetId) -> [i64; N],
    ) -> [i64; N] {
        self.summary(view, id, other_changes, targets, |target| part(target).into()).total
    }
}

impl<const N: usize, K: Clone + Debug + Ord> TargetSums<N, K> {
    /// For sums that do not depend on the targets' records.
    pub fn ignoring_targets() -> Self {
        Self { reads_targets: false, ..Self::default() }
    }

    /// For a change that no log shows.
    pub fn forget(&mut self, id: DemandId) {
        self.known.remove(&id);
    }

    /// Has the next summary look again at the targets that are listed up to that key.
    pub fn expire(&mut self, id: DemandId, last: K) {
        if let Some(known) = self.known.get_mut(&id) {
            known.expired.extend(known.summary.listed.iter().take_while(|(key, _)| *key <= last).map(|(_, id)| *id));
        }
    }

    pub fn summary_of_bindings(
        &mut self,
        view: &Records,
        id: DemandId,
        other_changes: &Tail,
        part: impl Fn(&Binding) -> Part<N, K>,
    ) -> Cow<'_, Summary<N, K>> {
        let targets = || view.bindings(id).iter().map(|it| it.target).dedup();
        let on_target = |target: TargetId| Part::of_all(view.bindings_on(id, target).iter().map(&part));
        self.summary(view, id, other_changes, targets, on_target)
    }

    /// `targets` lists, once each, all that may add something.
    pub fn summary<I: Iterator<Item = TargetId>>(
        &mut self,
        view: &Records,
        id: DemandId,
        other_changes: &Tail,
        targets: impl Fn() -> I,
        part: impl Fn(TargetId) -> Part<N, K>,
    ) -> Cow<'_, Summary<N, K>> {
        let recount = || {
            let mut summary = Summary::new();
            targets().for_each(|target| summary.add(target, part(target)));
            summary
        };
        let Some(own) = view.change_log().of_bindings(id) else { return Cow::Owned(recount()) };
        let of_targets = if self.reads_targets { view.change_log().of_targets() } else { &Tail::default() };
        let logs = [&own.targets, of_targets, other_changes];
        let (spec, ends) = (SpecId::in_view(view, id), logs.map(Tail::end));
        let changes = |known: &Known<N, K>| {
            let [bindings, targets, others] = std::array::from_fn(|at| logs[at].since(known.ends[at]));
            let all = [bindings?, targets?, others?];
            let count: usize = all.iter().map(|it| it.len()).sum();
            (known.spec == spec && count <= view.binding_count_of(id)).then_some(all)
        };
        let mut known = Known { spec, ends, expired: Vec::new(), parts: FxHashMap::default(), summary: Summary::new() };
        match self.known.remove(&id).and_then(|earlier| Some((changes(&earlier)?, earlier))) {
            Some((changed, earlier)) => {
                (known.parts, known.summary) = (earlier.parts, earlier.summary);
                let changed = changed.into_iter().flatten().chain(&earlier.expired).inspect(|_| visits::add(1));
                changed.for_each(|target| known.set(*target, part(*target)));
                debug_assert_eq!(known.summary, visits::uncounted(recount), "a sum is out of date");
            }
            None => targets().for_each(|target| known.set(target, part(target))),
        }
        Cow::Borrowed(&self.known.entry(id).or_insert(known).summary)
    }
}
