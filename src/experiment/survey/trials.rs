//! Plays outages on a fleet, under any further settings. Each seed settles once, and its outages branch from there.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::domains::Loss;
use super::drill::{Drill, Fault};
use super::verdict::Verdict;
use crate::experiment::runner::catch_panics;
use crate::experiment::{RunConfig, RunError, Runner, difference};
use crate::fleet::{Change, Name, Records, Target, Time, Verb};
use crate::keys::Diagnostic;
use crate::results::{RunResult, Survey};
use crate::scenario::{Plan, Scenario, Setting};
use crate::trace::Fact;
use crate::world::Focus;

pub const DEFAULT_SEEDS: u64 = 10;

#[derive(Debug)]
pub enum SurveyError {
    Input(Diagnostic),
    Run(RunError),
}

impl From<Diagnostic> for SurveyError {
    fn from(why: Diagnostic) -> Self {
        Self::Input(why)
    }
}

impl From<RunError> for SurveyError {
    fn from(why: RunError) -> Self {
        Self::Run(why)
    }
}

/// A scenario as the user chose it.
#[derive(Clone, Copy)]
pub struct Fleet<'a> {
    pub scenario: &'a Scenario,
    pub variant: Option<&'a str>,
    pub settings: &'a [Setting],
    /// The first. Absent: the scenario's own.
    pub seed: Option<u64>,
}

impl Fleet<'_> {
    /// `more` are as `--set` takes them.
    pub fn plan(&self, more: &[String]) -> Result<Plan, Diagnostic> {
        let more: Vec<Setting> = more.iter().map(|it| Setting::parse("--set", it)).collect::<Result<_, _>>()?;
        let plan = self.scenario.plan(self.variant, &[self.settings, &more].concat())?;
        Ok(Plan { seed: self.seed.unwrap_or(plan.seed), ..plan })
    }
}

#[derive(Clone, Copy)]
pub struct Trials<'a> {
    pub fleet: Fleet<'a>,
    pub fault: Fault,
    /// How many of each outage.
    pub seeds: u64,
    pub runner: Runner<'a>,
    /// With the limit on bindings, if the runner only plays the profile's own scheduler. Runs then share their start.
    pub forks: Option<usize>,
}

impl Trials<'_> {
    pub fn empty_survey(&self) -> Survey {
        Survey { action: self.fault.to_string(), seeds: self.seeds, ..Survey::default() }
    }

    /// The story alone, and the targets that are left when it ends.
    pub fn settle(&self, plan: &Plan) -> Result<(RunResult, Vec<Arc<Target>>), RunError> {
        let mut targets: BTreeMap<Name, Arc<Target>> = BTreeMap::new();
        let mut observer = |_: Time, fact: &Fact, _: &Records| match fact {
            Fact::Write { change: Change::Target { new, gone: true, .. }, .. } => drop(targets.remove(&new.name)),
            Fact::Write { change: Change::Target { new, .. }, .. } => {
                drop(targets.insert(new.name.clone(), Arc::clone(new)))
            }
            _ => {}
        };
        let config = RunConfig { summary_only: true, focus: Focus::On(Vec::new()), ..RunConfig::new(plan) };
        let run = (self.runner)(RunConfig { observer: Some(&mut observer), ..config })?;
        Ok((run, targets.into_values().collect()))
    }

    pub fn drill(&self, more: &[String]) -> Result<Drill, SurveyError> {
        let plan = self.fleet.plan(more)?;
        let can_overrun = plan.script.iter().any(|it| it.waves.is_some() || it.verb == Verb::Upgrade);
        let mut settled = plan.end;
        for seed in self.all_seeds(&plan).into_iter().filter(|_| can_overrun) {
            settled =
                settled.max((self.runner)(RunConfig { seed, summary_only: true, ..RunConfig::new(&plan) })?.ended_at);
        }
        Ok(Drill::new(plan, settled, self.fault))
    }

    pub fn all_seeds(&self, plan: &Plan) -> Vec<u64> {
        (0..self.seeds).map(|step| plan.seed.wrapping_add(step)).collect()
    }

    fn config<'b>(&self, drill: &Drill, plan: &'b Plan, seed: u64) -> RunConfig<'b> {
        let config = RunConfig { seed, summary_only: true, drill_from: Some(drill.at), ..RunConfig::new(plan) };
        RunConfig { max_bindings: self.forks.unwrap_or(config.max_bindings), ..config }
    }

    /// One verdict for each loss.
    pub fn play(
        &self,
        drill: &Drill,
        losses: &[&Loss],
        seed: u64,
        on_run: &(dyn Fn() + Sync),
    ) -> Result<Vec<Verdict>, RunError> {
        let base = &drill.undisturbed;
        let settle = || {
            let mut run = self.config(drill, base, seed).start(&mut None)?;
            run.play(Some(drill.at), &mut None).map(|()| run)
        };
        let settled = self.forks.map(|_| catch_panics(base, settle)).transpose()?;
        let mut starts = std::iter::repeat_n(settled, 1 + losses.len());
        let mut finish = |plan: &Plan| -> Result<RunResult, RunError> {
            let Some(mut run) = starts.next().flatten() else { return (self.runner)(self.config(drill, plan, seed)) };
            catch_panics(plan, || {
                run.continue_as(plan);
                run.finish(&mut None)
            })
        };
        let (undisturbed, mut plan) = (finish(base)?, base.clone());
        let judge = |loss: &&Loss| {
            drill.arrange(loss, &mut plan);
            let run =
                finish(&plan).map_err(|error| error.with_advice(&format!("\nThe outage was {}.", loss.name())))?;
            on_run();
            Ok(Verdict::new(&difference::subtract(run, &undisturbed, &plan, drill.at), &undisturbed, drill.at))
        };
        losses.iter().map(judge).collect()
    }

    /// By seed, then by loss. It uses all threads, and how many there are changes nothing.
    pub fn play_all(
        &self,
        drill: &Drill,
        losses: &[&Loss],
        seeds: &[u64],
        on_run: &(dyn Fn() + Sync),
    ) -> Result<Vec<Vec<Verdict>>, RunError> {
        let size = losses.len().div_ceil(rayon::current_num_threads().div_ceil(seeds.len().max(1))).max(1);
        let of_seed = |seed: &u64| {
            let parts: Vec<_> = losses.par_chunks(size).map(|some| self.play(drill, some, *seed, on_run)).collect();
            Ok(parts.into_iter().collect::<Result<Vec<_>, RunError>>()?.into_iter().flatten().collect())
        };
        seeds.par_iter().with_max_len(1).map(of_seed).collect::<Vec<_>>().into_iter().collect()
    }
}
