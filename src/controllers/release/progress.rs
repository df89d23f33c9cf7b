//! How far a release has got, and which bindings are next. One target's change updates it.

use std::collections::BTreeMap;

use crate::controllers::availability;
use crate::fleet::{Binding, BindingId, Demand, FilterCache, Name, Records, Replicas, TargetId, visits};

/// What an outdated binding's copy is like. They are updated in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Due {
    /// An update can do it no further harm.
    Failed,
    Short,
    Available,
}

/// What one binding adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    due: Option<Due>,
    is_available: bool,
    /// It has the newest revision, and is not available with it.
    is_unproven: bool,
    share: Replicas,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    entries: BTreeMap<(TargetId, BindingId), Entry>,
    /// By [`Due`], in the order of their targets' names. Ranks would shift when a target joins.
    due: [BTreeMap<(Name, BindingId), TargetId>; 3],
    available: i64,
    unproven: i64,
    assigned: Replicas,
}

/// An update that cannot be carried out would only use up the allowance.
fn can_update(view: &Records, demand: &Demand, binding: &Binding) -> bool {
    view.target(binding.target).is_some_and(|target| {
        target.is_ready()
            && (!target.is_terminating() || target.spec.leaving)
            && target.report.apis.serve(&demand.policy.apis)
    })
}

impl Entry {
    fn new(view: &Records, demand: &Demand, binding: &Binding) -> Self {
        let is_available = availability::is_available(view, demand, binding);
        let is_due = binding.revision.number < demand.revision.number && can_update(view, demand, binding);
        let has_failed = !binding.shows_its_revision() || binding.status.running == 0;
        let due = is_due.then_some(match (has_failed, is_available) {
            (true, _) => Due::Failed,
            (false, false) => Due::Short,
            (false, true) => Due::Available,
        });
        let is_unproven = binding.revision == demand.revision && !is_available;
        Self { due, is_available, is_unproven, share: binding.share(demand) }
    }
}

impl Progress {
    pub fn new(view: &Records, demand: &Demand) -> Self {
        let mut progress = Self::default();
        view.placement(demand).for_each(|binding| progress.add(view, demand, binding));
        progress
    }

    pub fn update(&mut self, view: &Records, demand: &Demand, target: TargetId) {
        let on_target = (target, BindingId(0))..=(target, BindingId(u32::MAX));
        while let Some((&key, &entry)) = self.entries.range(on_target.clone()).next() {
            self.entries.remove(&key);
            self.count(entry, -1);
            if let Some(due) = entry.due {
                self.due[due as usize].remove(&(view.target_name(target).clone(), key.1));
            }
        }
        let placed = view.bindings_on(demand.id, target).iter().filter(|it| it.serves(demand));
        placed.for_each(|binding| self.add(view, demand, binding));
    }

    fn add(&mut self, view: &Records, demand: &Demand, binding: &Binding) {
        let (entry, target) = (Entry::new(view, demand, binding), binding.target);
        self.entries.insert((target, binding.id), entry);
        self.count(entry, 1);
        if let Some(due) = entry.due {
            self.due[due as usize].insert((view.target_name(target).clone(), binding.id), target);
        }
    }

    fn count(&mut self, entry: Entry, sign: i64) {
        self.available += sign * i64::from(entry.is_available);
        self.unproven += sign * i64::from(entry.is_unproven);
        self.assigned += sign * entry.share;
    }

    pub fn next_updates<'a>(
        &'a self,
        view: &'a Records,
        demand: &'a Demand,
        matching: &mut FilterCache,
    ) -> Vec<&'a Binding> {
        let ([failed, short, available], live) = (&self.due, self.entries.len() as i64);
        let all = availability::expected_bindings(view, demand, live, self.assigned, matching).max(live);
        let most = demand.policy.rollout.max_unavailable.of(all);
        // Room changes with every other workload, so it is looked at only for those whose turn it is.
        let fitting = |due: &'a BTreeMap<(Name, BindingId), TargetId>| {
            let bindings = due.iter().filter_map(|((_, id), target)| view.binding(demand.id, *target, *id));
            bindings.inspect(|_| visits::add(1)).filter(|it| !view.is_outgrown(demand, it))
        };
        let mut next: Vec<&Binding> = fitting(failed).collect();
        // Those that are short already cost no allowance. They are paced all the same, or a bad release in the middle of
        // a scale-up would reach every copy.
        next.extend(fitting(short).take((most - self.unproven - next.len() as i64).max(0) as usize));
        next.extend(fitting(available).take((self.available - (all - most)).max(0) as usize));
        next
    }
}
