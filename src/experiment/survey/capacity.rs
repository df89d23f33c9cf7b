//! The least capacity to add, on the fewest clusters or groups, under which an outage is survived.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::domains::Loss;
use super::trials::{SurveyError, Trials};
use super::verdict::Verdict;
use crate::fleet::{Amount, Name, ResourceId};
use crate::results::Short;
use crate::scenario::{Plan, WrittenCapacity};

/// How many sets of clusters are tried beside the one that is found by leaving clusters out.
const OTHER_SETS: usize = 64;
const GIB: i128 = 1 << 30;

/// One resource of one cluster or group, in whole units.
#[derive(Clone)]
struct Raise {
    path: String,
    is_memory: bool,
    resource: ResourceId,
    /// The thousandths that one more unit gives the clusters that are left.
    gain: i128,
    /// The most that is no more than it has.
    now: i128,
    to: i128,
}

/// What could be raised on one cluster or group.
#[derive(Clone)]
pub struct Candidate(Vec<Raise>);

fn quoted(key: &str) -> String {
    match key.contains(|c: char| ".=\"'".contains(c) || c.is_whitespace()) {
        true => toml::Value::from(key).to_string(),
        false => key.to_owned(),
    }
}

fn settings(raises: &[Raise]) -> impl Iterator<Item = String> {
    raises
        .iter()
        .filter(|it| it.to > it.now)
        .map(|it| format!("{}={}{}", it.path, it.to, if it.is_memory { "Gi" } else { "" }))
}

/// By resource, in thousandths: more than any one cluster could use, even with most of its zones lost.
fn ample(plan: &Plan) -> BTreeMap<Name, (ResourceId, i128)> {
    let (catalog, mut needs) = (&plan.catalog, BTreeMap::<ResourceId, i128>::new());
    for demand in plan.demands.iter().map(|it| &it.record) {
        let entry = &catalog.demands[demand.id];
        let requests = entry.request_overrides.values().fold(entry.request.clone(), |most, it| most.most(it));
        let replicas = entry.overrides.iter().map(|(_, count)| count).fold(demand.replicas.max(1), i64::max);
        for (resource, each) in requests.iter().filter(|(_, each)| *each > Amount::ZERO) {
            *needs.entry(resource).or_default() += i128::from(each.as_millis()) * i128::from(replicas);
        }
    }
    let foreign =
        |resource: ResourceId| catalog.targets.iter().map(|(_, it)| it.foreign.millis(resource)).max().unwrap_or(0);
    needs
        .into_iter()
        .map(|(resource, need)| (catalog.resource_name(resource), (resource, 8 * (need + foreign(resource)))))
        .collect()
}

/// Those that the outage leaves, best first by `usefulness` for a member, and then the smallest group.
pub fn candidates(
    written: &[WrittenCapacity],
    plan: &Plan,
    loss: &Loss,
    usefulness: impl Fn(&str) -> usize,
) -> Vec<Candidate> {
    let ample = ample(plan);
    let candidate = |entry: &WrittenCapacity| {
        let raise = |(resource, (id, more)): (&Name, &(ResourceId, i128))| {
            let is_built_in = ResourceId::BUILT_IN.contains(&&**resource);
            let (limit, is_memory) =
                (entry.limits.get(resource).copied().unwrap_or((!is_built_in).then_some(0))?, &**resource == "memory");
            let unit = if is_memory { 1000 * GIB } else { 1000 };
            let path = format!("{}.{}.capacity.{}", entry.list, quoted(&entry.name), quoted(resource));
            Some(Raise {
                path,
                is_memory,
                resource: *id,
                gain: unit * entry.members.iter().filter(|it| !loss.takes(it)).count() as i128,
                now: limit / unit,
                to: ((limit + more) / unit + 1).min(i128::from(Amount::MAX.as_millis()) / unit),
            })
        };
        Candidate(ample.iter().filter_map(raise).collect())
    };
    let best =
        |entry: &WrittenCapacity| entry.members.iter().filter(|it| !loss.takes(it)).map(|it| usefulness(it)).max();
    let left = written.iter().filter_map(|entry| Some((best(entry)?, entry)));
    let ranked = left.sorted_by_key(|(usefulness, entry)| (Reverse(*usefulness), entry.members.len(), &entry.name));
    ranked.map(|(_, entry)| candidate(entry)).filter(|it| !it.0.is_empty()).collect()
}

pub struct Search<'a> {
    pub trials: Trials<'a>,
    pub plan: &'a Plan,
    pub loss: &'a Loss,
    /// What it leaves short with no remedy at all.
    pub short: &'a [Short],
    /// In force throughout.
    pub settings: &'a [String],
    /// The last that failed comes first, and those that have just survived come last: they are the least likely to fail.
    pub seeds: Vec<u64>,
    /// The remedies and seeds that need not be played again.
    pub survived: BTreeSet<(Vec<String>, u64)>,
}

impl Search<'_> {
    /// The first failing run among the first `count` seeds.
    fn failure(&mut self, raises: &[Raise], count: usize) -> Result<Option<Verdict>, SurveyError> {
        let remedy = self.remedy(raises);
        let drill = self.trials.drill(&remedy)?;
        for position in 0..count.min(self.seeds.len()) {
            let run = (remedy.clone(), self.seeds[position]);
            if self.survived.contains(&run) {
                continue;
            }
            let verdict = self.trials.play(&drill, &[self.loss], run.1, &|| {})?.pop();
            if let Some(verdict) = verdict.filter(|it| !it.survived) {
                self.seeds.rotate_left(position);
                return Ok(Some(verdict));
            }
            self.survived.insert(run);
        }
        Ok(None)
    }

    fn works(&mut self, chosen: &[&Candidate]) -> Result<bool, SurveyError> {
        Ok(self.failure(&all_raises(chosen), usize::MAX)?.is_none())
    }

    /// The settings and the capacity that work, or the run that fails however much there is.
    pub fn run(&mut self, candidates: &[Candidate]) -> Result<Result<Vec<String>, Verdict>, SurveyError> {
        let all = candidates.iter().collect_vec();
        // The best one alone is enough most of the time, and is the cheapest to prove.
        if let Some(best) = all.first().map(|it| all_raises(&[*it]))
            && self.failure(&best, 1)?.is_none()
            && let Some(remedy) = self.least(best)?
        {
            return Ok(Ok(remedy));
        }
        if let Some(verdict) = self.failure(&all_raises(&all), usize::MAX)? {
            return Ok(Err(verdict));
        }
        let ample = all_raises(&self.fewest(&all)?);
        Ok(Ok(self.least(ample.clone())?.unwrap_or_else(|| self.remedy(&ample))))
    }

    fn remedy(&self, raises: &[Raise]) -> Vec<String> {
        self.settings.iter().cloned().chain(settings(raises)).collect()
    }

    /// Absent if even these do not work under all seeds.
    fn least(&mut self, mut raises: Vec<Raise>) -> Result<Option<Vec<String>>, SurveyError> {
        // Lowering one can move replicas, and so let an earlier one be lower still.
        let mut is_lowered = false;
        loop {
            let before = raises.iter().map(|it| it.to).collect_vec();
            (0..raises.len()).try_for_each(|position| self.lower(&mut raises, position, is_lowered))?;
            is_lowered = true;
            if raises.len() == 1 || raises.iter().map(|it| it.to).eq(before) {
                return Ok(self.failure(&raises, usize::MAX)?.is_none().then(|| self.remedy(&raises)));
            }
        }
    }

    /// `all` work together, and the first alone does not.
    fn fewest<'b>(&mut self, all: &[&'b Candidate]) -> Result<Vec<&'b Candidate>, SurveyError> {
        let (mut chosen, mut step) = (all.to_vec(), all.len() / 2);
        while step > 0 {
            let mut end = chosen.len();
            while end > 0 && chosen.len() > 1 {
                let start = end.saturating_sub(step);
                let fewer = [&chosen[..start], &chosen[end..]].concat();
                if !fewer.is_empty() && self.works(&fewer)? {
                    chosen = fewer;
                }
                end = start;
            }
            step /= 2;
        }
        let smaller = (1..chosen.len()).flat_map(|size| all.iter().copied().combinations(size));
        for set in smaller.skip(1).take(OTHER_SETS) {
            if self.works(&set)? {
                return Ok(set);
            }
        }
        Ok(chosen)
    }

    /// Absent if they work. Otherwise by how many units to raise the one at `position`, for the replicas that are left
    /// missing to fit if nothing were wasted.
    fn lack(&mut self, raises: &[Raise], position: usize, seeds: usize) -> Result<Option<i128>, SurveyError> {
        let short: Vec<Short> = match self.remedy(raises).is_empty() {
            true => self.short.to_vec(),
            false => match self.failure(raises, seeds)? {
                Some(verdict) => verdict.short,
                None => return Ok(None),
            },
        };
        let raise = &raises[position];
        let amount = |it: &Short| {
            let request = &self.plan.catalog.demands[self.plan.demand_named(&it.subject)?.id].request;
            Some(i128::from(request.get(raise.resource)?.as_millis()) * i128::from(it.wanted - it.end))
        };
        Ok(Some(short.iter().filter_map(amount).sum::<i128>() / raise.gain.max(1)))
    }

    /// Lowers one to a value at which all seeds survive, and one unit below which some seed does not.
    fn lower(&mut self, raises: &mut [Raise], position: usize, is_lowered: bool) -> Result<(), SurveyError> {
        let (now, proven) = (raises[position].now, raises[position].to);
        let mut lack_at = |search: &mut Self, to: i128, seeds: usize| {
            raises[position].to = to;
            search.lack(raises, position, seeds)
        };
        // Most resources need no raise at all, and one that has been lowered already stays.
        let lack_now = if proven > now { lack_at(self, now, usize::MAX)? } else { None };
        let stays = lack_now.is_some() && is_lowered && proven > now + 1 && lack_at(self, proven - 1, 1)?.is_some();
        let Some(mut lack) = lack_now.filter(|_| !stays) else {
            raises[position].to = if stays { proven } else { now.min(proven) };
            return Ok(());
        };
        let (mut fails, mut least) = (now, proven);
        // A run can fail with nothing missing at its end, which gives no hint.
        let mut first_step = if lack > 0 { 1 } else { (now / 2).max(1) };
        while least > fails + 1 {
            // One seed narrows it down, and all of them then have to agree.
            let (mut guess, mut step) = (least, std::mem::replace(&mut first_step, 1));
            while guess > fails + 1 {
                let to = (fails + lack.max(step)).min(fails + (guess - fails) / 2);
                match lack_at(self, to, 1)? {
                    None => guess = to,
                    Some(units) => (fails, step, lack) = (to, step * 2, units),
                }
            }
            match (guess < least).then(|| lack_at(self, guess, usize::MAX)).transpose()?.flatten() {
                None => least = guess,
                Some(units) => (fails, lack) = (guess, units),
            }
        }
        raises[position].to = least;
        Ok(())
    }
}

fn all_raises(chosen: &[&Candidate]) -> Vec<Raise> {
    chosen.iter().flat_map(|it| &it.0).cloned().collect()
}
