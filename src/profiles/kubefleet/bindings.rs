//! A placement's bindings as one KubeFleet cycle classes them, and the edits that follow from its picks.

use super::binding_choice::{BindingChoice, Score};
use crate::fleet::{Binding, BindingState, Demand, Records, Scope, TargetId};
use crate::profile::Terminating;
use crate::scheduler::parts::placement::binding_on;
use crate::scheduler::{BindTarget, Edit};

/// Deleting bindings are invisible, so their clusters are free again. Each list is sorted by target.
pub struct Bindings<'a> {
    view: &'a Records,
    demand: &'a Demand,
    pub current: Vec<&'a Binding>,
    /// Chosen under an earlier policy.
    obsolete: Vec<&'a Binding>,
    unscheduled: Vec<&'a Binding>,
    created: Vec<Edit>,
    renewed: Vec<Edit>,
    dangling: Vec<&'a Binding>,
    dropped: Vec<&'a Binding>,
}

fn position(bindings: &[&Binding], target: TargetId) -> Option<usize> {
    bindings.binary_search_by_key(&target, |binding| binding.target).ok()
}

impl<'a> Bindings<'a> {
    pub fn sort(view: &'a Records, demand: &'a Demand, terminating: Terminating, scope: &'a Scope) -> Self {
        let [mut current, mut obsolete, mut unscheduled, mut dangling]: [Vec<&Binding>; 4] = Default::default();
        for binding in scope.bindings(view, demand.id).filter(|it| !it.is_deleting() && it.owner == demand.incarnation)
        {
            let class = match view.target(binding.target) {
                _ if binding.is_unscheduled() => &mut unscheduled,
                None => &mut dangling,
                Some(target) if target.is_terminating() && terminating == Terminating::Filter => &mut dangling,
                Some(_) if BindingChoice::from(binding.memo).policy != demand.policy.revision => &mut obsolete,
                Some(_) => &mut current,
            };
            class.push(binding);
        }
        let (created, renewed, dropped) = Default::default();
        Self { view, demand, current, obsolete, unscheduled, created, renewed, dangling, dropped }
    }

    pub fn is_current(&self, target: TargetId) -> bool {
        position(&self.current, target).is_some()
    }

    pub fn is_obsolete(&self, target: TargetId) -> bool {
        position(&self.obsolete, target).is_some()
    }

    /// Whether the cycle leaves the placement with no cluster.
    pub fn is_empty(&self) -> bool {
        self.current.is_empty() && self.created.is_empty() && self.renewed.is_empty()
    }

    /// Every obsolete binding that is not picked is dropped.
    pub fn pick(&mut self, picks: impl Iterator<Item = (TargetId, Option<Score>)>) {
        for (target, score) in picks.filter(|(target, _)| position(&self.current, *target).is_none()) {
            let memo = BindingChoice { policy: self.demand.policy.revision, score }.into();
            let obsolete = position(&self.obsolete, target).map(|at| self.obsolete.remove(at));
            match obsolete.or_else(|| position(&self.unscheduled, target).map(|at| self.unscheduled[at])) {
                Some(&binding) => self.renewed.push(Edit::Renew { binding, memo }),
                None => self.created.push(Edit::Bind { place: BindTarget::Known(target), replicas: None, memo }),
            }
        }
        self.dropped.append(&mut self.obsolete);
    }

    /// Makes the bindings what the leader's are.
    pub fn follow(&mut self, leader: &Demand) {
        let view = self.view;
        self.dropped.extend(self.current.extract_if(.., |it| binding_on(view, leader, it.target).is_none()));
        let led = view.placement(leader).filter(|it| view.target(it.target).is_some());
        self.pick(led.map(|it| (it.target, BindingChoice::from(it.memo).score)));
    }

    /// Goes by the scores that were stored when each was picked, so it can unbalance a spread.
    pub fn shrink_to(&mut self, count: usize) {
        self.current.sort_by_key(|it| {
            (it.state == BindingState::Bound, BindingChoice::from(it.memo).score, self.view.rank(it.target))
        });
        self.dropped.append(&mut self.obsolete);
        self.dropped.extend(self.current.drain(..self.current.len().saturating_sub(count)));
    }

    pub fn into_edits(self) -> Vec<Edit> {
        let unschedule = |bindings: Vec<&'a Binding>| bindings.into_iter().map(|&binding| Edit::Unschedule { binding });
        unschedule(self.dangling).chain(self.created).chain(self.renewed).chain(unschedule(self.dropped)).collect()
    }
}
