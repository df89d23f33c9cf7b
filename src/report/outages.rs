//! Outages in words that every format shares. None of it is escaped yet.

use std::cmp::Reverse;

use super::{counted, shell_word};
use crate::fleet::Duration;
use crate::results::{Advice, Outage, Results, Survey};

pub const COLUMNS: [&str; 4] = ["Outage", "Short", "Recovery", "Remedy"];

/// What the outage does, as the end of a sentence.
fn effect(outage: &Outage) -> String {
    match &outage.short[..] {
        [] => outage.why.clone().unwrap_or_default(),
        [only] => format!("{} is left with {} of {}", only.subject, only.end, counted(only.wanted, "replica")),
        [first, others @ ..] => {
            let (count, missing) = (others.len() + 1, counted(outage.missing(), "replica"));
            format!(
                "{count} workloads stay {missing} short, and {} is left with {} of {}",
                first.subject, first.end, first.wanted
            )
        }
    }
}

pub fn answer(survey: &Survey) -> String {
    match survey.already_missing {
        0 => verdict(survey),
        count => {
            format!("{} Before any outage, the fleet already lacks {}.", verdict(survey), counted(count, "replica"))
        }
    }
}

/// The longest that an outage leaves a demand with nothing.
fn blackout(survey: &Survey) -> Option<String> {
    let dips = survey.outages.iter().flat_map(|outage| outage.dips.iter().map(move |it| (outage, it)));
    let (outage, dip) = dips.filter(|(_, it)| it.lowest == 0).min_by_key(|(_, it)| Reverse(it.recovery))?;
    Some(format!(
        "{} stops all of {}, which is whole again after {}",
        outage.label(),
        dip.subject,
        recovery(dip.recovery)
    ))
}

fn verdict(survey: &Survey) -> String {
    let (all, failed) = (survey.outages.len(), survey.outages.iter().filter(|it| !it.survived).count());
    let new = survey.outages.iter().filter(|it| !it.survived && !it.accepted).collect::<Vec<_>>();
    let count =
        format!("{failed} of {} {} not survived", counted(all, "outage"), if failed == 1 { "is" } else { "are" });
    match (new.first(), survey.outages.iter().max_by_key(|it| it.recovery)) {
        (Some(worst), _) if new.len() < failed => {
            format!("{count}, {} newly. The worst new one is {}: {}.", new.len(), worst.label(), effect(worst))
        }
        (Some(worst), _) => format!("{count}. The worst is {}: {}.", worst.label(), effect(worst)),
        (None, _) if failed > 0 => format!("{count}, and none newly."),
        (None, Some(slowest)) if slowest.recovery > Some(Duration::ZERO) => match blackout(survey) {
            Some(blackout) => format!("Every outage is survived, but {blackout}."),
            None => format!(
                "Every outage is survived. The slowest to recover is {}, in {}.",
                slowest.label(),
                recovery(slowest.recovery)
            ),
        },
        (None, Some(_)) => "Every outage is survived, and none leaves anything short.".to_owned(),
        (None, None) => "This partition has no outage.".to_owned(),
    }
}

pub fn totals(survey: &Survey) -> String {
    let (all, survived) = (survey.outages.len(), survey.outages.iter().filter(|it| it.survived).count());
    format!(
        "{} ({}), {} each: {survived} survived, {} not",
        counted(all, "outage"),
        survey.action,
        counted(survey.seeds, "seed"),
        all - survived
    )
}

pub fn status_word(outage: &Outage) -> &'static str {
    match (outage.survived, outage.accepted) {
        (true, _) => "pass",
        (false, true) => "known",
        (false, false) => "FAIL",
    }
}

pub fn recovery(time: Option<Duration>) -> String {
    time.map_or("never".to_owned(), |it| it.to_the_second().to_string())
}

/// Under [`COLUMNS`].
pub fn cells(outage: &Outage) -> [String; 4] {
    let dip = outage.dips.first().map(|it| format!("{} dips to {} of {}", it.subject, it.lowest, it.wanted));
    let short = outage.short.first().map_or(dip.unwrap_or("-".to_owned()), |it| {
        let others =
            if outage.short.len() > 1 { format!(" and {} more", outage.short.len() - 1) } else { String::new() };
        format!(
            "{} ({} of {}){others}{}",
            it.subject,
            it.end,
            it.wanted,
            it.cause.map(|it| format!(": {it}")).unwrap_or_default()
        )
    });
    let advice = outage.advice.map_or("-", |advice| match advice {
        Advice::Capacity => "buy capacity",
        Advice::Setting => "change a setting",
        Advice::SettingAndCapacity => "a setting and capacity",
        Advice::Pinned => "none: pinned there",
        Advice::Floor => "none: below its floor",
        Advice::ControlPlane => "none found",
    });
    [outage.label(), short, recovery(outage.recovery), advice.to_owned()]
}

pub fn remedy(settings: &[String]) -> String {
    settings.iter().map(|it| format!("--set {}", shell_word(it))).collect::<Vec<_>>().join(" ")
}

/// Each with a word for what it is.
pub fn details(outage: &Outage) -> Vec<(&'static str, String)> {
    let lines = [
        ("why", outage.why.clone().filter(|_| outage.short.is_empty() && outage.obstacle.is_none())),
        (
            "seeds",
            (outage.failed > 0 && outage.failed < outage.runs)
                .then(|| format!("{} of {} fail", outage.failed, outage.runs)),
        ),
        ("remedy", outage.remedy.as_deref().map(remedy)),
        ("obstacle", outage.obstacle.clone()),
        ("explain", Some(outage.replay.clone()).filter(|it| !it.is_empty())),
    ];
    lines.into_iter().filter_map(|(word, text)| Some((word, text?))).collect()
}

/// New failures come before known ones.
pub fn in_order(outages: &[Outage]) -> Vec<&Outage> {
    let mut all: Vec<&Outage> = outages.iter().collect();
    all.sort_by_key(|it| (it.survived, it.accepted));
    all
}

/// What a reader has to know of the whole report, each with a title. None is empty.
pub fn remarks(results: &Results) -> impl Iterator<Item = (&'static str, &[String])> {
    let of_preview = results.preview.as_ref().map(|it| &it.assumptions);
    let assumptions = of_preview.or(results.survey.as_ref().map(|it| &it.assumptions));
    let all = [
        ("Notes", results.survey.as_ref().map(|it| &it.notes)),
        ("How the hub was read, before any --set", assumptions),
    ];
    all.into_iter().filter_map(|(title, lines)| Some((title, &lines.filter(|it| !it.is_empty())?[..])))
}
