//! For a scheduler that decides about each target on its own: a cycle covers only those that have changed.

use crate::fleet::{Outcome, Scope, SpecId, TargetId, WIDE, Worklist, visits};
use crate::scheduler::{Cycle, Decision, Edit};

#[derive(Clone, Default)]
pub struct EachTarget(Worklist);

impl EachTarget {
    /// `among` decides as if the fleet were the targets in scope. If that places the demand, it has to give them the
    /// edits that a decision about all would. Time alone must make none of those edits necessary.
    pub fn decide(&mut self, cycle: &mut Cycle<'_>, among: impl Fn(&mut Cycle<'_>, &Scope) -> Decision) -> Decision {
        let (view, demand, spec) = (cycle.view, cycle.demand, SpecId::of(cycle.demand));
        let mut scope = if cycle.notes.are_wanted() { Scope::All } else { self.0.begin(view, spec) };
        let mut decision = among(cycle, &scope);
        if scope != Scope::All && decision.outcome != Outcome::Placed {
            scope = Scope::All;
            decision = among(cycle, &scope);
        }
        debug_assert!(visits::uncounted(|| {
            let parts = |it: Decision| (it.outcome, it.edits, it.again, it.memo.is_some());
            scope == Scope::All || parts(decision.clone()) == parts(among(cycle, &Scope::All))
        }));
        if decision.outcome == Outcome::Placed && view.binding_count_of(demand.id) >= WIDE {
            let mut edited: Vec<TargetId> = decision.edits.iter().filter_map(Edit::bound_target).collect();
            edited.sort_unstable();
            // One that stays is kept in scope, so that the next cycle finds the demand placed.
            let mut bindings = scope.bindings(view, demand.id);
            let stays = bindings.find(|it| it.serves(demand) && edited.binary_search(&it.target).is_err());
            self.0.finish(view, spec, edited.into_iter().chain(stays.map(|it| it.target)));
        }
        decision
    }
}
