//! The least capacity to add, on the fewest clusters or groups, under which an outage is survived.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::domains::Loss;
use super::trials::{SurveyError, Trials};
use super::verdict::Verdict;
use crate::fleet::{Amount, Name, ResourceId};
use crate::scenario::{Plan, WrittenCapacity};

/// How many sets of clusters are tried beside the one that is found by leaving clusters out.
const OTHER_SETS: usize = 64;
const GIB: i128 = 1 << 30;

/// One resource of one cluster or group, in whole units.
#[derive(Clone)]
struct Raise {
    path: String,
    is_memory: bool,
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
fn ample(plan: &Plan) -> BTreeMap<Name, i128> {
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
        .map(|(resource, need)| (catalog.resource_name(resource), 8 * (need + foreign(resource))))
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
        let raise = |(resource, more): (&Name, &i128)| {
            let is_built_in = ResourceId::BUILT_IN.contains(&&**resource);
            let (limit, is_memory) =
                (entry.limits.get(resource).copied().unwrap_or((!is_built_in).then_some(0))?, &**resource == "memory");
            let unit = if is_memory { 1000 * GIB } else { 1000 };
            let path = format!("{}.{}.capacity.{}", entry.list, quoted(&entry.name), quoted(resource));
            Some(Raise {
                path,
                is_memory,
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
    pub loss: &'a Loss,
    /// In force throughout.
    pub settings: &'a [String],
    /// Those that have failed come first, since they are the likeliest to fail again.
    pub seeds: Vec<u64>,
}

impl Search<'_> {
    /// The first failing run among the first `count` seeds.
    fn failure(&mut self, raises: &[Raise], count: usize) -> Result<Option<Verdict>, SurveyError> {
        let drill = self.trials.drill(&self.settings.iter().cloned().chain(settings(raises)).collect_vec())?;
        for position in 0..count.min(self.seeds.len()) {
            let verdict = self.trials.play(&drill, &[self.loss], self.seeds[position], &|| {})?.pop();
            if let Some(verdict) = verdict.filter(|it| !it.survived) {
                self.seeds[..=position].rotate_right(1);
                return Ok(Some(verdict));
            }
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
        let chosen = match all.first() {
            Some(best) if self.works(&[*best])? => vec![*best],
            _ => match self.failure(&all_raises(&all), usize::MAX)? {
                Some(verdict) => return Ok(Err(verdict)),
                None => self.fewest(&all)?,
            },
        };
        let mut raises = all_raises(&chosen);
        // Lowering one can move replicas, and so let an earlier one be lower still.
        loop {
            let before = raises.iter().map(|it| it.to).collect_vec();
            (0..raises.len()).try_for_each(|position| self.lower(&mut raises, position))?;
            if raises.len() == 1 || raises.iter().map(|it| it.to).eq(before) {
                return Ok(Ok(self.settings.iter().cloned().chain(settings(&raises)).collect()));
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

    /// Lowers one to a value at which all seeds survive, and one unit below which some seed does not.
    fn lower(&mut self, raises: &mut [Raise], position: usize) -> Result<(), SurveyError> {
        let (now, proven) = (raises[position].now, raises[position].to);
        let mut works_at = |search: &mut Self, to: i128, seeds: usize| {
            raises[position].to = to;
            search.failure(raises, seeds).map(|failure| failure.is_none())
        };
        // Most resources need no raise at all, and one that has been lowered already stays.
        let (mut fails, mut least) = (now, proven);
        if proven > now && works_at(self, now, usize::MAX)? {
            least = now;
        } else if proven > now + 1 && !works_at(self, proven - 1, 1)? {
            fails = proven - 1;
        }
        while least > fails + 1 {
            // One seed narrows it down, and all of them then have to agree.
            let (mut guess, mut step) = (least, (fails - now).max(now / 4).max(1));
            while guess > fails + 1 {
                let to = (fails + step).min(fails + (guess - fails) / 2);
                if works_at(self, to, 1)? { guess = to } else { (fails, step) = (to, step * 2) }
            }
            if guess == least || works_at(self, guess, usize::MAX)? { least = guess } else { fails = guess }
        }
        raises[position].to = least;
        Ok(())
    }
}

fn all_raises(chosen: &[&Candidate]) -> Vec<Raise> {
    chosen.iter().flat_map(|it| &it.0).cloned().collect()
}
