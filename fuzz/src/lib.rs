//! What each fuzz target does with its input. Each panics where fleetsim is wrong. `tests/fuzzed.rs` replays them.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Delay, Duration, IntOrPercent, Quantity, Selector, Taint, Time, Toleration};
use fleetsim::internals::import::{self, Dump};
use fleetsim::internals::keys::Diagnostic;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::protocol::{Peer, Program, RunFacts};
use fleetsim::internals::scenario::{Axis, Bound, Plan, Scenario, Setting};

const STORY: &str = r#"
duration = "3m"
cluster = [{ name = "a", labels = { zone = "x" }, capacity = { cpu = 4 } }, { name = "b" }]
shard = [{ name = "s" }]
workload = [{ name = "web", replicas = 3, resources = { cpu = 1 } }]
workspace = [{ name = "space", at = "10s" }]
purpose = [{ name = "p", tenancy = 2 }]
request = [{ name = "team/r", purpose = "p", at = "20s" }]
event = [
    { at = "1m", action = "drain", cluster = "a" },
    { at = "90s", action = "scale", workload = "web", replicas = 5 },
    { at = "2m", action = "delete", request = "team/r" },
]
"#;

fn parse(text: &str) -> Result<Scenario, Diagnostic> {
    Scenario::parse(text, Path::new("fuzzed.toml"), registry())
}

fn shown<T>(result: Result<T, Diagnostic>) -> Option<T> {
    result.map_err(|error| assert!(error.to_string().starts_with("error"))).ok()
}

fn reads_back<T: FromStr<Err: Debug> + Display + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse::<T>().as_ref().ok(), Some(&value));
    }
}

/// Only the start of a small plan, so that the fuzzer stays quick.
fn play_a_little(plan: Plan) {
    let end = plan.end.min(Time::ZERO + Duration::minutes(2));
    let is_slow = plan.timing.resync.is_some() || plan.chaos.iter().any(|it| it.every < Duration::seconds(1));
    if plan.size() <= 60 && !is_slow {
        drop(RunConfig::new(&Plan { end, end_after_waves: None, ..plan }).run());
    }
}

/// Selectors, quantities, taints, durations, bounds, and the paths of `--set` and `--vary`.
pub fn values(text: &str) {
    reads_back::<Duration>(text);
    reads_back::<Delay>(text);
    reads_back::<IntOrPercent>(text);
    reads_back::<Taint>(text);
    let _ = (text.parse::<Selector>(), text.parse::<Toleration>(), text.parse::<Bound>());
    if let Ok((quantity, Ok(amount))) = text.parse::<Quantity>().map(|quantity| (quantity, quantity.to_amount())) {
        assert_eq!(i128::from(amount.as_millis()), quantity.to_millis());
    }
    shown(Axis::parse("--vary", text));
    shown(Setting::parse("--set", text).and_then(|setting| parse(STORY)?.plan(None, &[setting])));
}

/// A scenario that is accepted runs, and is accepted again once it is written out.
pub fn scenario(text: &str) {
    // An include would have the fuzzer read this machine's files.
    if text.contains("include") || text.contains('\\') {
        return;
    }
    let Some(scenario) = shown(parse(text)) else { return };
    shown(scenario.sweep(&[]));
    for variant in scenario.variants().into_iter().take(2) {
        let Some(plan) = shown(scenario.plan(variant, &[])) else { continue };
        let written = scenario.draft(variant, &[]).and_then(|draft| parse(&draft.to_toml())?.plan(None, &[]));
        assert_eq!(written.map(|it| it.size()).map_err(|error| error.to_string()), Ok(plan.size()));
        play_a_little(plan);
    }
}

/// What a dump imports as is well-formed TOML, and runs if it is accepted.
pub fn import(text: &str) {
    let systems = registry().importers();
    let mut dump = Dump::new(systems.iter().map(|(_, importer)| &importer.dump).collect());
    let imported = dump.add("fuzzed.yaml", text).and_then(|()| import::import(&dump, &systems, None));
    let Some(imported) = shown(imported) else { return };
    let scenario = parse(&imported.toml()).unwrap_or_else(|error| panic!("{error}"));
    let tables = parse(&imported.tables).and_then(|it| it.plan(None, &[])).map_err(|error| imported.blame(&error));
    assert_eq!(tables.is_ok(), scenario.plan(None, &[]).is_ok());
    shown(tables).into_iter().for_each(play_a_little);
}

/// Answers with its lines in turn, and then with no change. `#` stands for the request's id.
struct Script {
    lines: Arc<[String]>,
    asked: usize,
}

impl Peer for Script {
    fn ask(&mut self, _request: String) -> Result<String, String> {
        let id = self.asked;
        self.asked += 1;
        Ok(self.lines.get(id).map_or(r#"{"id":#}"#, String::as_str).replace('#', &id.to_string()))
    }

    fn failure_report(&mut self, why: &str) -> String {
        why.to_owned()
    }
}

/// A profile's name, a greeting and the answers, each on a line. Whatever they say, the run ends or is refused.
pub fn protocol(text: &str) {
    let (profile, answers) = text.split_once('\n').unwrap_or_default();
    let Some(profile) = registry().vocabulary.profiles.iter().find(|it| **it == profile) else { return };
    let story = parse(&format!("scheduler.profile = '{profile}'{STORY}")).and_then(|it| it.plan(None, &[]));
    let plan = story.unwrap_or_else(|error| panic!("{error}"));
    let lines: Arc<[String]> = answers.lines().map(str::to_owned).collect();
    let program = Program::over(move || Ok(Box::new(Script { lines: Arc::clone(&lines), asked: 0 })));
    let (own_keys, conventions) = (plan.profile.own_keys(), plan.control_plane.conventions);
    let facts = RunFacts { seed: plan.seed, profile, own_keys, conventions };
    drop(program.with_scheduler(&|| plan.profile.scheduler(), &facts, |scheduler| {
        RunConfig::new(&plan).with_scheduler(scheduler).run()
    }));
}
