//! A finding in words.

use super::counted;
use crate::fleet::{Cause, Excuse, Finding, FindingKind};

pub fn sentence(finding: &Finding) -> String {
    let Finding { subject, cause, detail, .. } = finding;
    let target = finding.target.as_deref().unwrap_or_default();
    let (have, want) = (detail.have.unwrap_or(0), detail.want.unwrap_or(0));
    let (about, since) = (detail.about.as_deref().unwrap_or_default(), finding.since.to_the_second());
    let period =
        finding.until.map_or(format!("since {since}"), |until| format!("from {since} to {}", until.to_the_second()));
    let text = match (finding.kind, cause) {
        (FindingKind::FailedScaleUp | FindingKind::LostReplicas, _) => {
            format!("{have} of {} running {period}; {}", counted(want, "replica"), shortfall_reason(finding))
        }
        (FindingKind::OrphanedBinding, _) => {
            let holder =
                detail.finalizer.map(|finalizer| format!(", held by the {finalizer} finalizer")).unwrap_or_default();
            match cause {
                Cause::OwnerGone => format!("a binding on {target} outlives its owner {period}{holder}"),
                Cause::TargetGone => format!("a binding names {target}, which is gone, {period}{holder}"),
                Cause::DeleteRefused => {
                    format!("the binding on {target} waits {period}; {target} refuses to delete its copy")
                }
                _ => format!("the binding on {target} is stuck deleting {period}{holder}"),
            }
        }
        (FindingKind::Misplacement, _) => {
            let replicas = counted(detail.on_target.unwrap_or(0), "replica");
            format!("{replicas} assigned to {target} at {since}, although it {}", flaw(*cause, about, "was", "lacked"))
        }
        (FindingKind::Leak, Cause::UnusedCluster) => format!("this cluster serves no request {period}"),
        (FindingKind::Leak, _) if detail.has_left => {
            format!("{} running on {target}, which has left the fleet, {period}", counted(have, "replica"))
        }
        (FindingKind::Leak, _) => {
            let why = if detail.delete_refused { "; it refuses to delete them" } else { "" };
            format!("{} running on {target} with no binding {period}{why}", counted(have, "replica"))
        }
        (FindingKind::StuckRollout, _) => {
            let (revision, copies) = (detail.revision.unwrap_or_default(), if want == 1 { "copy" } else { "copies" });
            let why = match cause {
                Cause::FailingRevision => format!("it never becomes ready on {target}"),
                Cause::NoAllowance if about.is_empty() => {
                    format!("{target} waits, since `max_unavailable` allows no more")
                }
                Cause::NoAllowance => {
                    format!("{target} waits, since `max_unavailable` is used up while {about} is not available")
                }
                Cause::NeverWoken => format!("{target} could be updated, but nothing does that"),
                Cause::StillStarting => format!("it is still starting on {target}"),
                Cause::NoCapacity => format!("{target} has no room for it"),
                _ => format!("{target} {}", flaw(*cause, "an API", "is", "lacks")),
            };
            format!("revision {revision} has been rolling out {period}, and runs in {have} of {want} {copies}; {why}")
        }
        (FindingKind::Overcommit, Cause::Tenancy) => {
            format!("{have} requests share it {period}, with a limit of {want}")
        }
        (FindingKind::Overcommit, _) => format!("assigned more {about} than it has {period}"),
        (FindingKind::BudgetViolation, _) => {
            let left = counted(have, "available binding");
            format!("the eviction from {target} at {since} left {left}, and the budget requires {want}")
        }
        (FindingKind::StuckDrain, _) => {
            let why = match cause {
                Cause::Budget => "is held there by its budget",
                Cause::Pinned => "may run nowhere else",
                Cause::NoCapacity => "has no room elsewhere",
                _ => "could go, but nothing moves it",
            };
            format!("draining {period} with {} left; {about} {why}", counted(have, "binding"))
        }
        (FindingKind::Disruption, _) => {
            let why = if *cause == Cause::NoReplacement { "with no replacement" } else { "before any replacement ran" };
            let left = want - finding.missing;
            format!("down to {left} of {} {period}; they were removed from {target} {why}", counted(want, "replica"))
        }
        (FindingKind::PolicyViolation, _) if detail.held_by_rollout => {
            format!("{} {period}; a rollout holds the change back", breach(finding))
        }
        (FindingKind::PolicyViolation, _) => format!("{} {period}{}", breach(finding), excuse(detail.excuse)),
        (FindingKind::StalledEvent, _) => {
            let what = match cause {
                Cause::Drain => "it to be empty",
                Cause::Replicas => "its replicas to be replaced",
                _ => "it to come back",
            };
            let waves = detail.want.map_or(String::new(), |all| format!("; {have} of {all} waves have begun"));
            format!("`{about}` has waited for {what} since {since}, and nothing is under way{waves}")
        }
        (FindingKind::NoConvergence, Cause::EventLimit) => format!("the run hit its event limit at {since}"),
        (FindingKind::NoConvergence, _) => {
            format!("controllers keep changing its records {period}, with nothing to react to")
        }
    };
    format!("{subject}: {text}")
}

fn breach(Finding { cause, target, detail, .. }: &Finding) -> String {
    let (have, want, about) = (detail.have.unwrap_or(0), detail.want.unwrap_or(0), detail.about.as_deref());
    let running = format!("{} running", counted(have, "replica"));
    match (cause, target) {
        (Cause::Ineligible, Some(target)) => {
            let why = about.map_or("its policy rules out".to_owned(), |api| format!("lacks {api}"));
            format!("{running} on {target}, which {why},")
        }
        (Cause::AboveMax, Some(target)) => format!("{running} on {target}, above its `max` of {want},"),
        (Cause::TooManyClusters, _) => format!("running on {have} clusters, with a limit of {want},"),
        (Cause::Spread, _) => {
            format!("breaking its spread by `{}`, which the healthy clusters could meet,", about.unwrap_or_default())
        }
        (_, Some(target)) => format!("{running} on {target}, where it wants {want},"),
        (_, None) => format!("{running}, where it wants {want},"),
    }
}

fn excuse(excuse: Option<Excuse>) -> &'static str {
    match excuse {
        None => "",
        Some(Excuse::ReplacementNotRunning) => "; the replacement is assigned, and not running yet",
        Some(Excuse::NoPlace) => "; a replacement fits nowhere",
        Some(Excuse::IgnoredOncePlaced) => "; the profile's policy ignores that once it is placed",
    }
}

fn flaw(cause: Cause, api: &str, is: &str, lacks: &str) -> String {
    match cause {
        Cause::MissingApi => format!("{lacks} {api}"),
        Cause::TerminatingCluster => format!("{is} terminating"),
        Cause::Cordoned => format!("{is} cordoned"),
        Cause::NotEligible => format!("{is} ruled out by a selector, a taint or a purpose"),
        Cause::TargetGone => format!("{is} gone"),
        Cause::Unreachable => format!("{is} unreachable"),
        Cause::Degraded => format!("{is} ready, but starts nothing"),
        Cause::Misreported => format!("{is} fit, but reports otherwise"),
        _ => format!("{is} full"),
    }
}

fn shortfall_reason(finding: &Finding) -> String {
    let (Some(target), Some(count)) = (&finding.target, finding.detail.on_target) else {
        let reason = match finding.cause {
            Cause::NoCapacity => "no eligible target has room",
            Cause::NoEligibleTarget => "no target is eligible for more",
            Cause::Misreported => "there is room, but on a target that reports otherwise",
            Cause::NeverWoken => "there is room, but nothing woke the scheduler",
            _ => "there is room, but the scheduler did not use it",
        };
        return reason.to_owned();
    };
    let count = if count == 1 { "1 is".to_owned() } else { format!("{count} are") };
    match finding.cause {
        Cause::StillStarting => format!("{count} still starting on {target}"),
        Cause::FailingRevision => format!("{count} on {target}, where the revision never becomes ready"),
        Cause::NotDelivered if finding.detail.held_by_rollout => {
            format!("a rollout holds the change back from {target}, which is healthy")
        }
        Cause::NotDelivered => format!("{count} assigned to {target}, but not delivered"),
        cause => {
            let api = finding.detail.about.as_deref().unwrap_or_default();
            format!("{count} assigned to {target}, which {}", flaw(cause, api, "is", "lacks"))
        }
    }
}
