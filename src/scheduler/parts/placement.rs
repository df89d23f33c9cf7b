//! For schedulers that store a placement as a whole.

use crate::fleet::{Binding, Demand, Outcome, Records, Replicas, Scope, TargetId};
use crate::scheduler::Edit;

/// A count for each cluster, or none where it runs the whole workload.
pub type Placement = Vec<(TargetId, Option<Replicas>)>;

/// The demand's binding on the target.
pub fn binding_on<'a>(view: &'a Records, demand: &Demand, target: TargetId) -> Option<&'a Binding> {
    view.bindings_on(demand.id, target).iter().find(|binding| binding.serves(demand))
}

/// The edits that turn the demand's bindings into `placement`. What is dropped goes at once.
pub fn replace(view: &Records, demand: &Demand, placement: Placement) -> Vec<Edit> {
    replace_in(view, demand, &Scope::All, placement)
}

/// As [`replace`], for the bindings in scope.
pub fn replace_in(view: &Records, demand: &Demand, scope: &Scope, mut placement: Placement) -> Vec<Edit> {
    placement.sort_unstable_by_key(|(target, _)| view.rank(*target));
    let is_kept = |binding: &Binding| {
        placement.binary_search_by_key(&view.rank(binding.target), |(target, _)| view.rank(*target)).is_ok()
    };
    let dropped = scope.bindings(view, demand.id).filter(|it| it.serves(demand) && !is_kept(it));
    let dropped = dropped.map(|&binding| Edit::Unbind { binding });
    let set = placement.iter().filter_map(|&(target, replicas)| match binding_on(view, demand, target) {
        None => Some(Edit::bind(target, replicas)),
        Some(&binding) => (binding.replicas != replicas).then_some(Edit::Resize { binding, replicas }),
    });
    let mut edits: Vec<Edit> = Vec::with_capacity(placement.len());
    set.chain(dropped).for_each(|edit| edits.push(edit));
    edits
}

pub fn outcome(demand: &Demand, placement: &Placement) -> Outcome {
    let placed: Replicas = placement.iter().map(|(_, count)| count.unwrap_or(demand.replicas).max(0)).sum();
    if placed >= demand.wanted() { Outcome::Placed } else { Outcome::Partial }
}

/// Whether the demand's bindings add up to what it wants.
pub fn is_fully_placed(view: &Records, demand: &Demand) -> bool {
    let placed: Replicas = view.placement(demand).map(|binding| binding.share(demand)).sum();
    placed > 0 && if demand.goes_everywhere() { placed >= demand.wanted() } else { placed == demand.wanted() }
}
