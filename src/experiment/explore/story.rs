//! Writes a failure as a scenario, with its deviations as plain as they can be.

use super::trial::{Player, failures};
use crate::experiment::{Goal, RunError};
use crate::explain::deviation;
use crate::fleet::{Duration, Hold};
use crate::report::printable;
use crate::results::{FailureGroup, label};
use crate::scenario::{Draft, Pin, pin_to_toml};
use crate::trace::Fact;

const ROUND_DELAYS_MS: [i64; 10] = [100, 200, 500, 1000, 2000, 3000, 5000, 10_000, 30_000, 60_000];

/// Takes out each merge that is not needed, and gives each delay the shortest round value that will do.
fn simplified(player: &Player<'_>, goal: &Goal, pins: &[Pin]) -> Result<Vec<Pin>, RunError> {
    let mut best = pins.to_vec();
    for (position, pin) in pins.iter().enumerate() {
        let Some(hold) = pin.deviation.hold() else { continue };
        let round = ROUND_DELAYS_MS.map(Duration::millis).into_iter().filter(|it| *it < hold.delay.times(3));
        let delays: Vec<Duration> = round.filter(|it| *it <= player.max_lag).chain([hold.delay]).collect();
        let holds =
            [false, hold.merges].into_iter().flat_map(|merges| delays.iter().map(move |delay| (merges, *delay)));
        for (merges, delay) in holds {
            let mut simpler = best.clone();
            simpler[position] = pin.holding(Hold { delay, merges, ..hold });
            if failures(&player.replay(&simpler, &mut |_, _, _| {})?).iter().any(|it| it.id() == goal.id()) {
                best = simpler;
                break;
            }
        }
    }
    Ok(best)
}

/// Also returns the pins as the story has them, which tells whether two failures come from one run.
pub fn write(
    player: &Player<'_>,
    draft: &Draft,
    goal: &Goal,
    pins: &[Pin],
    advice: &str,
) -> Result<(FailureGroup, String), RunError> {
    let (plan, pins) = (player.plan, simplified(player, goal, pins)?);
    let mut pinned: Vec<String> = vec![String::new(); pins.len()];
    let result = player.replay(&pins, &mut |at, fact, hub| {
        if let Fact::Deviated { step, deviation: what, pin: Some(position), change } = fact
            && let Some(words) = position.checked_sub(plan.pins.len()).and_then(|position| pinned.get_mut(position))
        {
            *words = format!("at {}, {}", at.to_the_second(), deviation(step, *what, change.as_deref(), hub));
        }
    })?;
    let Some(shown) = failures(&result).into_iter().find(|it| it.id() == goal.id()) else {
        let why = "the scheduler is not deterministic: a failure did not show again".to_owned();
        return Err(RunError::Scheduler { run: label(&plan.name, plan.variant.as_ref()), seed: plan.seed, why });
    };
    let mut draft = draft.clone();
    draft.keep_only_the_run(plan, !matches!(shown, Goal::Unmet(_)));
    draft.describe(&shown.sentence());
    if !matches!(shown, Goal::Unmet(_)) {
        draft.expect(result.findings.iter().map(|it| &it.finding));
    }
    let origin = printable(&label(&plan.name, plan.variant.as_ref()));
    let mut story = format!("# Found by exploring {origin}.{advice}\n{}", draft.to_toml());
    for (pin, words) in pins.iter().zip(&pinned) {
        story += &format!("\n# {}\n{}", printable(words), pin_to_toml(pin, plan));
    }
    let group = FailureGroup { deviations: Some(pins.len()), pinned, story: Some(story), ..shown.group(plan) };
    Ok((group, player.to_toml(&pins)))
}
