//! Sums over a demand's targets. Those of a wide demand are kept, and updated only where something has changed.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::change_log::Tail;
use super::{Binding, DemandId, Records, SpecId, TargetId, visits};

fn plus<const N: usize>(one: [i64; N], other: [i64; N]) -> [i64; N] {
    std::array::from_fn(|at| one[at] + other[at])
}

fn total<const N: usize>(parts: impl Iterator<Item = [i64; N]>) -> [i64; N] {
    parts.fold([0; N], plus)
}

#[derive(Clone, Debug)]
struct Known<const N: usize> {
    spec: SpecId,
    /// Where each log ended.
    ends: [usize; 3],
    parts: FxHashMap<TargetId, [i64; N]>,
    total: [i64; N],
}

impl<const N: usize> Known<N> {
    fn set(&mut self, target: TargetId, part: [i64; N]) {
        let earlier = if part == [0; N] { self.parts.remove(&target) } else { self.parts.insert(target, part) };
        self.total = plus(plus(self.total, part), earlier.unwrap_or([0; N]).map(|it| -it));
    }
}

/// Serves one set of records and one kind of sum for its whole life.
///
/// What a target adds may depend on the demand's spec, on its bindings there and on the target's record. If it depends
/// on more, `other_changes` has to list the targets on which that changes.
#[derive(Clone, Debug, Default)]
pub struct TargetSums<const N: usize>(FxHashMap<DemandId, Known<N>>);

impl<const N: usize> TargetSums<N> {
    /// For a change that no log shows.
    pub fn forget(&mut self, id: DemandId) {
        self.0.remove(&id);
    }

    pub fn over_bindings(
        &mut self,
        view: &Records,
        id: DemandId,
        other_changes: &Tail,
        part: impl Fn(&Binding) -> [i64; N],
    ) -> [i64; N] {
        let targets = || view.bindings(id).iter().map(|it| it.target).dedup();
        self.over(view, id, other_changes, targets, |target| total(view.bindings_on(id, target).iter().map(&part)))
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
        let recount = || total(targets().map(&part));
        let Some(own) = view.change_log().of_bindings(id) else { return recount() };
        let logs = [&own.targets, view.change_log().of_targets(), other_changes];
        let (spec, ends) = (SpecId::in_view(view, id), logs.map(Tail::end));
        let changes = |known: &Known<N>| {
            let [bindings, targets, others] = std::array::from_fn(|at| logs[at].since(known.ends[at]));
            let all = [bindings?, targets?, others?];
            let count: usize = all.iter().map(|it| it.len()).sum();
            (known.spec == spec && count <= view.binding_count_of(id)).then_some(all)
        };
        let mut known = Known { spec, ends, parts: FxHashMap::default(), total: [0; N] };
        match self.0.remove(&id).and_then(|earlier| Some((changes(&earlier)?, earlier))) {
            Some((changed, earlier)) => {
                (known.parts, known.total) = (earlier.parts, earlier.total);
                let changed = changed.into_iter().flatten().inspect(|_| visits::add(1));
                changed.for_each(|target| known.set(*target, part(*target)));
                debug_assert_eq!(known.total, visits::uncounted(recount), "a sum is out of date");
            }
            None => targets().for_each(|target| known.set(target, part(target))),
        }
        self.0.entry(id).or_insert(known).total
    }
}
