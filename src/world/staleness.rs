//! For an observer: where the view behind a decision differed from the truth.

use super::members::Members;
use crate::fleet::{DemandId, Note, Notes, Records, TargetId, UNBOUNDED};
use crate::trace::MemberState;

fn differences(demand: DemandId, id: TargetId, view: &Records, hub: &Records, members: &Members) -> Vec<String> {
    let Some(policy) = view.demand(demand).map(|demand| &demand.policy) else { return Vec::new() };
    let (seen, stored) = match (view.target(id), hub.target(id)) {
        (Some(seen), Some(stored)) if policy.applies_to(stored) => (seen, stored),
        (Some(seen), None) if policy.applies_to(seen) => return vec!["seen as present, but gone".to_owned()],
        (None, Some(stored)) if policy.applies_to(stored) => return vec!["not seen yet".to_owned()],
        _ => return Vec::new(),
    };
    let (member, request) = (members.get(id), view.request(demand));
    let state = member.state();
    let rooms =
        [seen.report.capacity.room(&seen.report.used, &request), members.room(demand, id)].map(|room| room.max(0));
    let room = |room: i64| if room == UNBOUNDED { "any number".to_owned() } else { room.to_string() };
    let all = [
        (seen.is_ready() && state != MemberState::Up, format!("seen as ready, but {}", <&str>::from(state))),
        (!seen.is_ready() && member.is_reachable(), "seen as unready, but up".to_owned()),
        (!seen.is_terminating() && stored.is_terminating(), "not yet seen to be terminating".to_owned()),
        (!seen.spec.cordoned && stored.spec.cordoned, "not yet seen to be cordoned".to_owned()),
        (seen.spec.cordoned && !stored.spec.cordoned, "still seen as cordoned".to_owned()),
        (seen.spec.labels != stored.spec.labels, "seen with its old labels".to_owned()),
        (!seen.taints().eq(stored.taints()), "seen with its old taints".to_owned()),
        (
            seen.report.apis.serve(&policy.apis) != member.condition.apis.serve(&policy.apis),
            "seen with its old APIs".to_owned(),
        ),
        (
            state == MemberState::Up && rooms[0] != rooms[1],
            format!("reported room for {}, but had it for {}", room(rooms[0]), room(rooms[1])),
        ),
    ];
    all.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect()
}

pub fn annotate(notes: &mut Notes, demand: DemandId, view: &Records, hub: &Records, members: &Members) {
    for id in hub.target_ids() {
        differences(demand, *id, view, hub, members).into_iter().for_each(|text| notes.add(*id, || Note::Stale(text)));
    }
}
