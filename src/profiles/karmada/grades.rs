//! How many of a cluster's nodes are in each grade, as its load and size change.
//!
//! Members have no nodes, so they are worked out from the counts at time 0. Each node then has its grade's lower bound
//! free, and an equal part of whatever else is. New pods go evenly to the nodes that have room, and more capacity is
//! more nodes of the average size.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::options::{ClusterOptions, Grade};
use crate::fleet::{Amount, Load, Report, ResourceId};

/// Thousandths of each resource that the grades name and the cluster has a limit on.
type Amounts = SmallVec<[i128; 2]>;

/// Nodes that are alike.
struct Nodes {
    count: i128,
    free: Amounts,
    /// Its position among the grades at time 0. Absent for those that were added since.
    grade: Option<usize>,
}

fn floor(grade: &Grade, resource: ResourceId) -> i128 {
    grade.floor.get(resource).unwrap_or_default().as_millis().into()
}

/// The nodes of each grade, in the order of the grades.
pub fn count(options: &ClusterOptions, initial: &Load, report: &Report) -> SmallVec<[i64; 9]> {
    let ClusterOptions { grades, capacity } = options;
    let is_limited =
        |resource: &ResourceId| capacity.get(*resource).max(report.capacity.get(*resource)) != Amount::UNLIMITED;
    let named = grades.last().into_iter().flat_map(|it| it.floor.iter().map(|(resource, _)| resource));
    let resources: SmallVec<[ResourceId; 2]> = named.filter(is_limited).collect();
    let each = |amount: &dyn Fn(ResourceId) -> i128| -> Amounts { resources.iter().map(|it| amount(*it)).collect() };
    let (had, has) =
        (each(&|it| capacity.get(it).as_millis().into()), each(&|it| report.capacity.get(it).as_millis().into()));
    let added = each(&|it| report.used.millis(it) - initial.millis(it));
    let total: i128 = grades.iter().map(|it| i128::from(it.nodes)).sum();
    if total == 0 || (had == has && added.iter().all(|amount| *amount == 0)) {
        return grades.iter().map(|it| it.nodes).collect();
    }
    let growth = had.iter().zip(&has).filter_map(|(had, has)| ((has - had) * total).checked_div(*had));
    let new = growth.min().unwrap_or(0).clamp(0, 1_000_000);
    // What the new nodes do not explain is spread over all.
    let resized: Amounts =
        had.iter().zip(&has).map(|(had, has)| (has - had - new * had / total) / (total + new)).collect();
    let spare = each(&|it| {
        let counted: i128 = grades.iter().map(|grade| i128::from(grade.nodes) * floor(grade, it)).sum();
        (i128::from(capacity.get(it).as_millis()) - initial.millis(it) - counted).max(0) / total
    });
    let old = grades.iter().enumerate().map(|(position, grade)| {
        let free = resources.iter().zip(&spare).map(|(it, spare)| floor(grade, *it) + spare).collect();
        Nodes { count: grade.nodes.into(), free, grade: Some(position) }
    });
    let empty = Nodes { count: new, free: had.iter().map(|had| had / total).collect(), grade: None };
    let mut nodes: Vec<Nodes> = old.chain([empty]).filter(|it| it.count > 0).collect();
    nodes.iter_mut().for_each(|it| it.free.iter_mut().zip(&resized).for_each(|(free, more)| *free += more));

    let pods = ((report.used.millis(ResourceId::PODS) - initial.millis(ResourceId::PODS)) / 1000).abs();
    let mut counts: SmallVec<[i64; 9]> = grades.iter().map(|_| 0).collect();
    for (nodes, count, taken) in deal(&nodes, &added, if pods == 0 { total } else { pods }) {
        let is_reached = |grade: &Grade| {
            resources.iter().zip(&nodes.free).zip(&taken).all(|((it, free), taken)| free - taken >= floor(grade, *it))
        };
        let reached = grades.iter().rposition(is_reached).unwrap_or(0);
        // The written counts need not agree with the capacity. A node moves only the way that its free room has.
        let change = taken.iter().zip(&resized).map(|(taken, more)| more.cmp(taken));
        let grade = match nodes.grade {
            Some(first) if reached > first && !change.clone().any(Ordering::is_gt) => first,
            _ => reached,
        };
        counts[grade] += count as i64;
    }
    counts
}

/// Splits `load` into that many pods, and those over the nodes. Returns how many nodes of each sort take how much.
fn deal<'a>(nodes: &'a [Nodes], load: &Amounts, pods: i128) -> Vec<(&'a Nodes, i128, Amounts)> {
    let room = |it: &Nodes| {
        let fits = it
            .free
            .iter()
            .zip(load)
            .filter(|(_, load)| **load > 0)
            .map(|(free, load)| free.max(&0).saturating_mul(pods) / load);
        fits.min().unwrap_or(i128::MAX)
    };
    let mut by_room: Vec<&Nodes> = nodes.iter().collect();
    by_room.sort_by_key(|it| room(it));
    let (mut left, mut open): (i128, i128) = (pods, nodes.iter().map(|it| it.count).sum());
    let mut dealt = Vec::new();
    for it in by_room {
        open -= it.count;
        // The nodes that have the most room take the pods that do not divide evenly.
        let even = left / (open + it.count);
        let each = if open == 0 { even } else { even.min(room(it)) };
        let with_one_more =
            if open > 0 && each == room(it) { 0 } else { (left - each * (open + it.count) - open).clamp(0, it.count) };
        left -= each * it.count + with_one_more;
        let taken = |count: i128| -> Amounts { load.iter().map(|load| load.saturating_mul(count) / pods).collect() };
        dealt.extend([(it, it.count - with_one_more, taken(each)), (it, with_one_more, taken(each + 1))]);
    }
    dealt
}
