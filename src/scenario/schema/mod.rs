//! The JSON Schema that gives editors completion. It knows keys and shapes; what they mean is for `read` to judge.

mod entries;
mod shape;
mod upstreams;

use serde_json::{Value, json};
use strum::{VariantArray, VariantNames};

use self::shape::*;
use crate::fleet::{FindingKind, Metric, Stat};
use crate::profile::Terminating;
use crate::profiles::ProfileName;

pub fn schema() -> Value {
    let profile = ("profile", choice::<ProfileName>(), "Whose scheduler decides");
    let sweep = table([("seeds", count(), "How many for each point"), ("vary", map(json!({})), "Values by path")]);
    let variant = table([
        ("name", text(), "Its name"),
        ("description", text(), "For readers"),
        ("set", map(json!({})), "Values by path"),
        ("expect", defined("expect"), "Overrides [expect] key by key"),
    ]);
    let moment = [("at", duration(), "When it is checked"), ("name", text(), "Lets a path refer to it")];
    let assertion = table(moment.into_iter().chain(state_keys()));
    let mut schema = table([
        ("name", text(), "Shown in reports; the file's stem if left out"),
        ("description", text(), "For readers"),
        ("seed", count(), "Decides every delay and random choice"),
        ("duration", duration(), "When the run ends"),
        ("capacity_scale", number(), "Multiplies every capacity"),
        ("include", names(), "Files, relative to this one"),
        ("scheduler", table([profile].into_iter().chain(upstreams::settings())), "The profile and its settings"),
        ("safeguards", safeguards(), "Upstream fixes, which can be turned off"),
        ("timing", timing(), "How long things take"),
        ("checks", checks(), "The detectors' deadlines"),
        ("cluster", array(entries::cluster()), "Where workloads and requests go"),
        ("shard", array(entries::shard()), "Where workspaces go"),
        ("workload", array(entries::workload()), "Replicas to place on clusters"),
        ("workspace", array(entries::workspace()), "Goes on one shard"),
        ("purpose", array(entries::purpose()), "What a request asks for"),
        ("request", array(entries::request()), "Asks for a cluster; named namespace/name"),
        ("event", array(entries::event()), "An action at a set time"),
        ("chaos", array(entries::chaos()), "An action at random times, on a random target"),
        ("expect", defined("expect"), "What has to hold for the run to pass"),
        ("assert", array(requiring(&["at"], assertion)), "What has to hold at one moment"),
        ("variant", array(requiring(&["name"], variant)), "The same story with some values changed"),
        ("sweep", sweep, "Read by `simulate sweep`"),
        ("tolerance", numbers::<Metric>("Like \"10%\", a number, or \"any\""), "How much worse than a baseline passes"),
    ]);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "A fleetsim scenario".into();
    schema["definitions"] = json!({ "expect": expect(), "term": either(text(), table(entries::term_keys())) });
    schema
}

fn numbers<T: VariantNames>(about: &'static str) -> Value {
    table(T::VARIANTS.iter().map(|name| (*name, number(), about)))
}

fn safeguards() -> Value {
    table([
        ("terminating", choice::<Terminating>(), "How a terminating cluster is treated"),
        ("skip_cordoned", flag(), "Nothing new goes to a cordoned target"),
        ("check_apis", flag(), "A candidate serves every API needed"),
        ("binding_finalizer", flag(), "Bindings carry the scheduler's finalizer"),
        ("binding_watcher", flag(), "A binding that starts deleting wakes the scheduler"),
        ("binding_cleanup", flag(), "Deleting a demand frees its bindings"),
        ("deterministic_names", flag(), "A request's cluster is named from a hash"),
        ("recreate_lost_clusters", flag(), "A lost cluster record is made again"),
    ])
}

fn timing() -> Value {
    table([
        ("watch", duration(), "From a write to a controller's cache"),
        ("reconcile", duration(), "Each write of a controller"),
        ("apply", duration(), "A call from the hub to a member"),
        ("startup", duration(), "For replicas to start"),
        ("provision", duration(), "For a cluster to be made"),
        ("heartbeat", duration(), "Between a member's reports"),
        ("unready", duration(), "Silence before a member is unready"),
        ("failover", duration(), "How long replicas stay on an unready target"),
        ("resync", duration(), "Between passes over every demand, or \"off\""),
    ])
}

fn checks() -> Value {
    table([
        ("scale_up_deadline", duration(), "For new replicas to run"),
        ("recovery_deadline", duration(), "For lost replicas to be replaced"),
        ("drain_deadline", duration(), "For a drain to finish"),
        ("orphan_grace", duration(), "Before an orphan or a leak counts"),
        ("view_tolerance", duration(), "How stale a controller's view may be"),
    ])
}

fn state_keys() -> [Key; 2] {
    [
        ("running", map(number()), "By demand: a bound, or an exact table by target"),
        ("bindings", number(), "A bound on the hub's bindings"),
    ]
}

fn expect() -> Value {
    const BOUND: &str = "A number, \">=1\", \"<=3\" or \"any\"";
    let names = <FindingKind as VariantNames>::VARIANTS;
    let findings = names.iter().zip(<FindingKind as VariantArray>::VARIANTS).map(|(name, kind)| {
        let by_cause = table(kind.causes().iter().map(|cause| (<&str>::from(cause), number(), BOUND)));
        (*name, either(number(), by_cause), "A bound on such findings, or one for each cause; 0 if left out")
    });
    let others = [
        ("ignore_unavoidable", flag(), "Drop unavoidable findings before counting"),
        ("min_running", map(number()), "By demand: a floor like \"80%\" for its worst moment"),
        ("metrics", numbers::<Metric>(BOUND), "Bounds on the report's metrics"),
        ("stats", numbers::<Stat>(BOUND), "Bounds on the report's statistics"),
    ];
    table(findings.chain(state_keys()).chain(others))
}
