//! A fingerprint of a run's state changes.
//!
//! It leaves out versions, ids, decisions and failed attempts, so that only a change in behaviour changes it.

use sha2::{Digest as _, Sha256};

use super::fact::Fact;
use crate::fleet::{Apis, Binding, BindingState, Change, Demand, Health, Records, Target, Time};

const FLUSH_BYTES: usize = 4096;

#[derive(Clone, Debug, Default)]
pub struct Digest {
    hasher: Sha256,
    buffer: Vec<u8>,
}

impl Digest {
    pub fn add(&mut self, at: Time, fact: &Fact, names: &Records) {
        match fact {
            Fact::Write { change: Change::Target { new, gone, .. }, .. } => {
                self.head(1, at, &new.name);
                self.target(new, *gone);
            }
            Fact::Write { change: Change::Demand { new, gone, .. }, .. } => {
                self.head(2, at, names.demand_name(new.id));
                self.demand(new, *gone);
            }
            Fact::Write { change: Change::Binding { new, gone, .. }, .. } => {
                self.head(3, at, names.demand_name(new.demand));
                self.text(names.target_name(new.target));
                self.binding(new, *gone);
            }
            Fact::Member { target, event, .. } => {
                self.head(4, at, names.target_name(*target));
                self.buffer.push(*event as u8);
            }
            Fact::Replicas { demand, target, after, .. } => {
                self.head(5, at, names.demand_name(*demand));
                self.text(names.target_name(*target));
                self.numbers([after.pending, after.starting, after.running]);
            }
            Fact::Revision { demand, target, revision, stage } => {
                self.head(6, at, names.demand_name(*demand));
                self.text(names.target_name(*target));
                self.numbers([revision.shown() as i64, *stage as i64]);
            }
            _ => {}
        }
        if self.buffer.len() >= FLUSH_BYTES {
            self.hasher.update(&self.buffer);
            self.buffer.clear();
        }
    }

    pub fn finish(self) -> String {
        data_encoding::HEXLOWER.encode(&self.hasher.chain_update(&self.buffer).finalize())
    }

    fn head(&mut self, tag: u8, at: Time, name: &str) {
        self.buffer.push(tag);
        self.numbers([at.as_millis()]);
        self.text(name);
    }

    fn numbers<const N: usize>(&mut self, numbers: [i64; N]) {
        numbers.iter().for_each(|number| self.buffer.extend(number.to_le_bytes()));
    }

    fn length(&mut self, length: usize) {
        self.buffer.extend((length as u32).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.length(text.len());
        self.buffer.extend(text.as_bytes());
    }

    fn target(&mut self, target: &Target, gone: bool) {
        let health: u8 = match target.health {
            Health::Unknown => 0,
            Health::Ready => 1,
            Health::Unready { .. } => 2,
        };
        let spec = &target.spec;
        self.buffer.extend([gone, target.is_terminating(), spec.cordoned, spec.draining].map(u8::from));
        self.buffer.extend([health, target.finalizers.bits()]);
        self.length(target.claims.len());
        self.length(spec.labels.len());
        spec.labels.iter().flat_map(|(key, value)| [key, value]).for_each(|text| self.text(text));
        self.length(target.taints().count());
        target.taints().for_each(|taint| self.text(&taint.to_string()));
        self.length(target.report.capacity.limits().count());
        target.report.capacity.limits().for_each(|(_, amount)| self.numbers([amount.as_millis()]));
        match &target.report.apis {
            Apis::All => self.length(usize::MAX),
            Apis::Only(served) => {
                self.length(served.len());
                served.iter().for_each(|api| self.text(api));
            }
        }
    }

    fn demand(&mut self, demand: &Demand, gone: bool) {
        self.buffer.extend([gone.into(), demand.is_deleting().into(), demand.finalizers.bits()]);
        self.numbers([demand.generation.0.into(), demand.replicas, demand.clusters.map_or(-1, i64::from)]);
    }

    fn binding(&mut self, binding: &Binding, gone: bool) {
        let state: u8 = match binding.state {
            BindingState::Scheduled => 0,
            BindingState::Bound => 1,
            BindingState::Unscheduled { .. } => 2,
        };
        self.buffer.extend([gone.into(), binding.is_deleting().into(), state, binding.finalizers.bits()]);
        self.numbers([binding.replicas.unwrap_or(i64::MIN), binding.status.running, binding.status.pending]);
        binding.revision.number.released().into_iter().for_each(|number| self.numbers([number as i64]));
    }
}
