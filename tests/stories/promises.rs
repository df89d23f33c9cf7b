//! What `default` promises, over random stories.
//!
//! Each failing story is saved in `target/tmp`, ready for `simulate shrink`.

use std::path::Path;

use fleetsim::internals::experiment::{RunConfig, run_catching_panics};
use fleetsim::internals::fleet::{Actor, Duration, FindingKind, Records, Time};
use fleetsim::internals::trace::Fact;
use fleetsim::internals::world::Focus;
use rayon::prelude::*;

use crate::random_story::{DURATION_MINUTES, LAST_FAULT_MINUTE, RandomStory, seeds};
use crate::support::plan;

fn broken_promise(text: &str) -> Option<String> {
    let (plan, mut last_act) = (plan(text, &[]), Time::ZERO);
    let mut observer = |at: Time, fact: &Fact, _: &Records| {
        if matches!(fact, Fact::Decided { .. } | Fact::Write { by: Actor::Controller(_), .. }) {
            last_act = at;
        }
    };
    let config = RunConfig { observer: Some(&mut observer), focus: Focus::On(Vec::new()), ..RunConfig::new(&plan) };
    let result = match run_catching_panics(config) {
        Ok(result) => result,
        Err(panic) => return Some(panic.to_string()),
    };
    let mut findings = result.findings.iter().map(|it| &it.finding);
    let finding =
        findings.find(|it| it.avoidable || (it.kind == FindingKind::PolicyViolation && !text.contains("misreport")));
    let quiet_from = Time::ZERO + Duration::minutes((LAST_FAULT_MINUTE + DURATION_MINUTES) / 2);
    finding
        .map(|it| format!("{}: {}", it.kind, it.cause))
        .or((last_act > quiet_from).then(|| "it is not quiet".to_owned()))
}

fn assert_kept(name: &str, quick: u64, story: impl Fn(u64) -> String + Sync) {
    let check = |seed: u64| {
        let (mut text, file) = (story(seed), format!("{name}-{seed}.toml"));
        if seed.is_multiple_of(3) {
            text = text.replace("'terminate'", "'leave'").replace("'partition',", "'partition', hang = true,");
        }
        let promise = broken_promise(&text)?;
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(&file), text).unwrap();
        Some(format!("{file} {promise}"))
    };
    let broken: Vec<String> = seeds(quick).into_par_iter().filter_map(check).collect();
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn default_gives_no_avoidable_finding_keeps_to_its_policy_and_goes_quiet() {
    assert_kept("story", 3000, RandomStory::text);
}

#[test]
fn it_does_so_through_releases_and_with_members_that_misbehave() {
    assert_kept("release", 10_000, RandomStory::with_releases);
}
