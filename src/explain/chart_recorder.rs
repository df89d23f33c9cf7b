//! Samples a run for its charts, in memory that depends on the fleet and not on how much happens.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::fleet::{
    Change, DemandId, Duration, Finding, IdMap, Name, Records, Replicas, Subject, TargetId, Time, Verb,
};
use crate::results::{Lane, LaneState, ReplicaHistory, RunDetails, Sample};
use crate::trace::{Fact, MemberState};

const SAMPLES: i64 = 240;
const LAYERS: usize = 6;
/// A layer below one part in so many cannot be seen.
const THINNEST_LAYER: i64 = 200;
const LANES: usize = 16;
const STATES_IN_A_LANE: usize = 200;

/// Keeps the moment of greatest shortfall in each slice of time, so that no dip is smoothed away.
#[derive(Default)]
struct Sampler {
    /// Absent: all.
    demand: Option<(DemandId, Name)>,
    wanted_by_demand: IdMap<DemandId, Replicas>,
    wanted: Replicas,
    running: Vec<Replicas>,
    total: Replicas,
    /// Since when the figures above hold, if they are not sampled yet.
    changed: Option<Time>,
    samples: Vec<Sample>,
}

impl Sampler {
    fn sample(&mut self, before: Time, slice: Duration) {
        let Some(at) = self.changed.filter(|at| *at < before) else { return };
        let shortfall = |sample: &Sample| sample.wanted - sample.running.iter().sum::<Replicas>();
        let end = at.next_multiple(slice);
        let (outlasts_slice, earlier) =
            (before >= end, self.samples.last().filter(|last| last.at.next_multiple(slice) == end));
        let is_worse = earlier.is_none_or(|earlier| self.wanted - self.total > shortfall(earlier));
        if is_worse && earlier.is_some() {
            self.samples.pop();
        }
        if is_worse || outlasts_slice {
            self.samples.push(Sample { at, wanted: self.wanted, running: self.running.clone() });
        }
        self.changed = None;
    }

    fn observe(&mut self, at: Time, fact: &Fact, slice: Duration) {
        let (Fact::Replicas { demand, .. } | Fact::Wanted { demand, .. }) = fact else { return };
        if self.demand.as_ref().is_some_and(|(only, _)| only != demand) {
            return;
        }
        self.sample(at, slice);
        self.changed = Some(at);
        match fact {
            Fact::Wanted { replicas, .. } => {
                self.wanted = self
                    .wanted
                    .saturating_add(replicas - std::mem::replace(&mut self.wanted_by_demand[*demand], *replicas));
            }
            Fact::Replicas { target, before, after, .. } => {
                self.running.resize(self.running.len().max(usize::from(*target) + 1), 0);
                self.running[usize::from(*target)] += after.running - before.running;
                self.total += after.running - before.running;
            }
            _ => {}
        }
    }

    /// The targets that findings name get a layer of their own, and then those that ran the most.
    fn finish(
        mut self,
        end: Time,
        slice: Duration,
        tracks: &IdMap<TargetId, Track>,
        named: &BTreeSet<&Name>,
    ) -> ReplicaHistory {
        self.sample(end + slice + slice, slice);
        let peak = |column: usize| {
            self.samples.iter().filter_map(|sample| sample.running.get(column)).max().copied().unwrap_or(0)
        };
        let name = |column: &usize| &tracks[TargetId::from(*column)].name;
        let mut columns: Vec<usize> = (0..tracks.iter().count()).filter(|column| !name(column).is_empty()).collect();
        // In a small fleet, a target keeps its colour from one variant to the next.
        if columns.len() > LAYERS + 1 {
            columns.retain(|column| peak(*column) > 0);
        }
        columns.sort_by_cached_key(|column| (!named.contains(name(column)), Reverse(peak(*column))));
        let total: i64 = columns.iter().copied().map(peak).sum();
        let is_visible = |column: &&usize| named.contains(name(column)) || peak(**column) * THINNEST_LAYER >= total;
        let shown = columns.iter().take(LAYERS).take_while(is_visible).count();
        let others = if columns.len() > LAYERS + 1 { columns.split_off(shown) } else { Vec::new() };
        columns.sort_by_key(name);
        let layered = |sample: &Sample| {
            let at = |column: &usize| sample.running.get(*column).copied().unwrap_or(0);
            let rest = (!others.is_empty()).then(|| others.iter().map(at).sum());
            Sample { running: columns.iter().map(at).chain(rest).collect(), at: sample.at, wanted: sample.wanted }
        };
        let mut samples: Vec<Sample> = self.samples.iter().map(layered).collect();
        samples.dedup_by(|later, earlier| (later.wanted, &later.running) == (earlier.wanted, &earlier.running));
        let word = if columns.is_empty() { "targets" } else { "others" };
        let rest = (!others.is_empty()).then(|| format!("{} {word}", others.len()).into());
        ReplicaHistory {
            subject: self.demand.map(|(_, name)| name),
            layers: columns.iter().map(name).cloned().chain(rest).collect(),
            samples,
        }
    }
}

#[derive(Default)]
struct Track {
    name: Name,
    member_state: MemberState,
    recorded: LaneState,
    /// Absent while it behaves.
    conduct: Option<LaneState>,
    is_upgrading: bool,
    has_lost_a_zone: bool,
    states: Vec<(Time, LaneState)>,
}

impl Track {
    fn update(&mut self, at: Time) {
        let state = self.recorded.max(self.conduct.unwrap_or(LaneState::Up)).max(match self.member_state {
            MemberState::Up if self.has_lost_a_zone => LaneState::ZoneLost,
            MemberState::Up => LaneState::Up,
            MemberState::Crashed if self.is_upgrading => LaneState::Upgrading,
            MemberState::Partitioned => LaneState::Partitioned,
            MemberState::Crashed => LaneState::Crashed,
            MemberState::Degraded => LaneState::Degraded,
            MemberState::Absent => LaneState::Absent,
        });
        self.states.pop_if(|(since, _)| *since == at);
        if self.states.last().map(|(_, last)| *last).unwrap_or_default() != state {
            self.states.push((at, state));
        }
    }
}

pub struct ChartRecorder {
    end: Time,
    slice: Duration,
    samplers: Vec<Sampler>,
    faults: Vec<(Time, Verb)>,
    tracks: IdMap<TargetId, Track>,
}

impl ChartRecorder {
    /// `close_up` is a demand that gets a chart of its own.
    pub fn new(end: Time, own_chart: Option<(DemandId, Name)>) -> Self {
        let own_chart = own_chart.map(|demand| Sampler { demand: Some(demand), ..Sampler::default() });
        let (slice, samplers) = (
            Duration::millis(end.as_millis() / SAMPLES + 1),
            [Sampler::default()].into_iter().chain(own_chart).collect(),
        );
        Self { end, slice, samplers, faults: Vec::new(), tracks: IdMap::default() }
    }

    pub fn observe(&mut self, at: Time, fact: &Fact, records: &Records) {
        self.samplers.iter_mut().for_each(|sampler| sampler.observe(at, fact, self.slice));
        if let Fact::Action { verb, subject: Some(Subject::Target(id)), ended } = fact {
            let track = &mut self.tracks[*id];
            match verb {
                Verb::Upgrade => track.is_upgrading = !ended,
                Verb::LoseZone => track.has_lost_a_zone = !ended,
                Verb::Recover => track.has_lost_a_zone = false,
                // An upgrade takes its cluster down as a crash does.
                Verb::Crash if track.is_upgrading => return,
                _ => {}
            }
        }
        match fact {
            Fact::Action { verb, subject, ended: false } => {
                let is_routine = matches!(subject, Some(Subject::Demand(_)))
                    && !matches!(verb, Verb::Evict | Verb::Release)
                    && records.catalog().demands.iter().nth(LANES).is_some();
                if !is_routine && self.faults.last().is_none_or(|(last, _)| at - *last >= self.slice) {
                    self.faults.push((at, *verb));
                }
            }
            Fact::Member { target, state: member_state, .. } => {
                self.tracks[*target].member_state = *member_state;
                self.tracks[*target].update(at);
            }
            Fact::Conduct { target, misreports, refuses_deletes } => {
                let refusing = refuses_deletes.then_some(LaneState::RefusingDeletes);
                self.tracks[*target].conduct = misreports.then_some(LaneState::Misreporting).or(refusing);
                self.tracks[*target].update(at);
            }
            Fact::Write { change: Change::Target { new, gone, .. }, .. } => {
                let track = &mut self.tracks[new.id];
                track.name.clone_from(&new.name);
                track.recorded = match () {
                    () if *gone => LaneState::Absent,
                    () if new.is_terminating() => LaneState::Terminating,
                    () if new.spec.draining => LaneState::Draining,
                    () if new.spec.cordoned => LaneState::Cordoned,
                    () => LaneState::Up,
                };
                track.update(at);
            }
            _ => {}
        }
    }

    /// Of too many lanes, those that were ever down stay, then those that findings name, and then the most eventful.
    pub fn finish<'a>(self, findings: impl Iterator<Item = &'a Finding>) -> RunDetails {
        let named: BTreeSet<&Name> = findings.filter_map(|finding| finding.target.as_ref()).collect();
        let mut tracks: Vec<&Track> =
            self.tracks.iter().map(|(_, track)| track).filter(|track| !track.name.is_empty()).collect();
        let was_down = |track: &Track| {
            track.states.iter().any(|(_, it)| *it >= LaneState::ZoneLost && *it != LaneState::Upgrading)
        };
        tracks.sort_by_key(|track| (!was_down(track), !named.contains(&track.name), Reverse(track.states.len())));
        let lanes_left_out = tracks.split_off(tracks.len().min(LANES)).len();
        tracks.sort_by_key(|track| &track.name);
        let lane = |track: &Track| {
            let mut states = track.states.clone();
            if states.len() > STATES_IN_A_LANE {
                states.dedup_by(|later, earlier| {
                    let is_close = later.0 - earlier.0 < self.slice;
                    earlier.1 = if is_close { later.1 } else { earlier.1 };
                    is_close
                });
            }
            Lane { target: track.name.clone(), states }
        };
        let lanes = tracks.into_iter().map(lane).collect();
        let histories =
            self.samplers.into_iter().map(|it| it.finish(self.end, self.slice, &self.tracks, &named)).collect();
        RunDetails { end: self.end, histories, faults: self.faults, lanes, lanes_left_out, ..RunDetails::default() }
    }
}
