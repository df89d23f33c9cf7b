//! The points of a sweep, each planned and so validated before any runs.

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::experiment::Runner;
use crate::experiment::groups::FailingRun;
use crate::keys::Diagnostic;
use crate::results::{FilePoints, Layout, PointKey};
use crate::scenario::{Axis, Draft, MAX_RUNS, Plan, Scenario, Setting, Step};

/// TOML's largest integer.
const LAST_SEED: u64 = i64::MAX.unsigned_abs();
const MAX_POINTS: u64 = 10_000;

/// What the command line asks of each file.
#[derive(Clone, Copy, Default)]
pub struct SweepOptions<'a> {
    /// Empty: all variants.
    pub variants: &'a [String],
    pub axes: &'a [Axis],
    pub settings: &'a [Setting],
    pub seeds: Option<u64>,
    pub first_seed: Option<u64>,
    /// What a replay has to repeat, such as each `--set`.
    pub arguments: &'a [String],
}

pub struct Grid {
    pub layout: Layout,
    pub plans: Vec<Plan>,
    /// One for each plan, if the layout has `groups`.
    drafts: Vec<Draft>,
}

fn refuse(what: String, limit: u64) -> Diagnostic {
    Diagnostic::new(format!("this sweep has {what}, above the limit of {limit}"))
        .help("vary fewer values, or use fewer seeds")
}

/// The last axis varies fastest.
fn combination(axes: &[Axis], mut number: usize) -> Vec<(&Axis, &Step)> {
    let mut steps: Vec<(&Axis, &Step)> = Vec::new();
    for axis in axes.iter().rev() {
        steps.insert(0, (axis, &axis.steps[number % axis.steps.len()]));
        number /= axis.steps.len();
    }
    steps
}

/// Whether `--set` leaves no difference between the axis's values.
fn is_overridden(axis: &Axis, scenario: &Scenario, settings: &[Setting]) -> bool {
    let text = |step: &Step, settings: &[Setting]| {
        Some(scenario.draft(None, &[std::slice::from_ref(&step.setting), settings].concat()).ok()?.to_toml())
    };
    let Some((first, last)) = axis.steps.first().zip(axis.steps.last()).filter(|_| !settings.is_empty()) else {
        return false;
    };
    text(first, settings).is_some_and(|same| Some(same) == text(last, settings)) && text(first, &[]) != text(last, &[])
}

impl Grid {
    /// `salt` is whatever else the results depend on.
    pub fn new(salt: &str) -> Self {
        Self {
            layout: Layout { fingerprint: salt.to_owned(), families: Vec::new(), versus: false, groups: false },
            plans: Vec::new(),
            drafts: Vec::new(),
        }
    }

    pub fn plan(&self, run: u64) -> Option<(&Plan, u64)> {
        self.layout.locate(run).and_then(|(point, _, seed)| Some((self.plans.get(point)?, seed)))
    }

    /// Absent unless failures are grouped.
    pub fn failing_run<'a>(&'a self, run: u64, runner: Runner<'a>) -> Option<FailingRun<'a>> {
        let (point, _, seed) = self.layout.locate(run)?;
        Some(FailingRun {
            draft: self.drafts.get(point)?,
            plan: Plan { seed, ..self.plans.get(point)?.clone() },
            runner,
        })
    }

    pub fn add(&mut self, file: &str, scenario: &Scenario, request: SweepOptions<'_>) -> Result<(), Diagnostic> {
        let keys = scenario.sweep(request.settings)?;
        let mut axes: Vec<Axis> = Vec::new();
        for axis in keys.axes.iter().chain(request.axes) {
            axes.retain(|earlier| earlier.path != axis.path);
            axes.push(axis.clone());
        }
        axes.retain(|axis| !is_overridden(axis, scenario, request.settings));
        if request.first_seed.is_some() && axes.iter().any(|axis| axis.path == "seed") {
            return Err(Diagnostic::new("--seed would replace every value of the varied `seed`").help("remove one"));
        }
        let variants = scenario.chosen_variants(request.variants);
        let combinations = axes.iter().fold(1, |product: u64, axis| product.saturating_mul(axis.steps.len() as u64));
        let (count, seeds) = (combinations.saturating_mul(variants.len() as u64), request.seeds.unwrap_or(keys.seeds));
        match (
            count.saturating_add(self.plans.len() as u64),
            count.saturating_mul(seeds).saturating_add(self.layout.runs()),
        ) {
            (points, _) if points > MAX_POINTS => return Err(refuse(format!("{points} points"), MAX_POINTS)),
            (_, runs) if runs > MAX_RUNS => return Err(refuse(format!("{runs} runs"), MAX_RUNS)),
            _ => {}
        }
        let point = |number: usize| {
            let (variant, steps) =
                (variants[number / combinations as usize], combination(&axes, number % combinations as usize));
            plan_point(file, scenario, variant, &steps, request)
        };
        let (mut family, mut hasher) =
            (FilePoints { seeds, points: Vec::new() }, Sha256::new().chain_update(&self.layout.fingerprint));
        let mut entries: u64 = self.plans.iter().map(Plan::size).sum();
        for numbers in Vec::from_iter(0..count as usize).chunks(rayon::current_num_threads()) {
            for planned in numbers.par_iter().map(|number| point(*number)).collect::<Vec<_>>() {
                let (key, plan, text, draft) = planned?;
                if key.first_seed.saturating_add(seeds - 1) > LAST_SEED {
                    return Err(refuse("a seed".to_owned(), LAST_SEED));
                }
                entries += plan.size();
                if entries > Plan::MAX_ENTRIES {
                    return Err(refuse(
                        format!("at least {entries} targets, demands and events over its points"),
                        Plan::MAX_ENTRIES,
                    ));
                }
                hasher.update(format!("{seeds} {} {}\n{text}", key.first_seed, key.label()));
                family.points.push((key, plan.tolerance.clone()));
                self.plans.push(plan);
                self.drafts.extend(self.layout.groups.then_some(draft));
            }
        }
        self.layout.fingerprint = data_encoding::HEXLOWER.encode(&hasher.finalize());
        self.layout.families.extend((count > 0).then_some(family));
        Ok(())
    }
}

/// Also returns the point as a file of its own.
fn plan_point(
    file: &str,
    scenario: &Scenario,
    variant: Option<&str>,
    steps: &[(&Axis, &Step)],
    request: SweepOptions<'_>,
) -> Result<(PointKey, Plan, String, Draft), Diagnostic> {
    let settings: Vec<Setting> = steps.iter().map(|(_, step)| &step.setting).chain(request.settings).cloned().collect();
    let plan = scenario.plan(variant, &settings)?;
    let mut words: Vec<String> = vec![file.to_owned()];
    words.extend(variant.into_iter().flat_map(|name| ["--variant".to_owned(), name.to_owned()]));
    words.extend(steps.iter().flat_map(|(axis, step)| ["--set".to_owned(), format!("{}={}", axis.path, step.written)]));
    let key = PointKey {
        scenario: plan.name.clone(),
        variant: plan.variant.clone(),
        set: steps.iter().map(|(axis, step)| (axis.path.clone(), step.value.clone())).collect(),
        first_seed: request.first_seed.unwrap_or(plan.seed),
        arguments: words.iter().chain(request.arguments).map(|word| for_shell(word)).collect::<Vec<_>>().join(" "),
    };
    let draft = scenario.draft(variant, &settings)?;
    Ok((key, plan, draft.to_toml(), draft))
}

fn for_shell(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,+@%".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
    }
}
