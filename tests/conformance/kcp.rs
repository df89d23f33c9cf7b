use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::kcp::hashes;
use fleetsim::internals::profiles::kcp::sync_targets::{NO_LOCATION, Selection};
use serde_json::{Value, json};

use crate::bench::{Answer, Bench, DEMAND};
use crate::words::*;

const UNSCHEDULABLE: &str = "experimental.core.kcp.io/unschedulable";
const COMPUTE: &str = "extra.apis.kcp.dev/compute.workload.kcp.dev";
/// Late enough that a time before it can be written.
const NOW_S: i64 = 86_400;

pub fn shards(input: &Value) -> Value {
    let shard = |it: &Value| json!({ "name": it["name"], "labels": it["labels"], "cordoned": it["annotations"].get(UNSCHEDULABLE).is_some() });
    let side = |after: bool| {
        let Ok(mut bench) = Bench::read(json!({
            "scheduler": { "profile": "kcp" }, "safeguards": { "skip_cordoned": after },
            "shard": list(&input["shards"], shard),
            "workspace": [{ "name": "team", "selector": label_selector(&input["selector"]) }],
        }))
        .inspect_err(|error| assert!(error.message().contains("not a selector term"), "{error}")) else {
            return json!({ "candidates": [], "failure": "invalid_selector" });
        };
        bench.create(|_| {});
        let answer = bench.reconcile(DEMAND);
        let candidates = answer.with(Note::Candidate);
        assert_eq!(bench.placement().filter(|(name, _)| candidates.contains(name)).count(), candidates.len().min(1));
        json!({ "candidates": candidates, "failure": (answer.outcome == Outcome::NothingFits).then_some("no_shards") })
    };
    let hashes = items(&input["shards"]).iter().map(|it| (text(&it["name"]), hashes::shard_hash(text(&it["name"]))));
    json!({ "before": side(false), "after": side(true), "shard_hashes": Value::from_iter(hashes) })
}

fn api(resource: &Value) -> Value {
    json!(format!("{}.{}@{}", text(&resource["resource"]), text(&resource["group"]), text(&resource["identity_hash"])))
}

fn target(target: &Value) -> Value {
    let synced = |it: &Value| json!({ "api": api(it), "state": text(&it["state"]).to_lowercase() });
    json!({
        "name": target["name"], "labels": target["labels"], "cordoned": target["unschedulable"],
        "kcp": {
            "synced": list(&target["synced_resources"], synced),
            "evict_after": target["evict_after_s"].as_i64().map(|after| format!("{}s", NOW_S + after)),
        },
    })
}

fn prepare(input: &Value, after: bool) -> Bench {
    let selected = input["placement_phase"] != "Pending";
    let location = Some(&input["location"]).filter(|it| selected && !it.is_null()).map(|it| {
        json!({
            "name": "there", "workspace": input["location_workspace"], "selector": label_selector(&it["instance_selector"]),
            "only": it["instance_selector"].is_null().then_some(json!([])),
        })
    });
    let bindings = items(&input["bindings"]).iter().filter(|it| it["annotations"].get(COMPUTE).is_some());
    let bindings = Value::from_iter(bindings.map(|it| (text(&it["name"]), list(&it["bound_resources"], api))));
    let mut bench = Bench::new(json!({
        "scheduler": { "profile": "kcp", "kcp": { "locations": Vec::from_iter(location) } },
        "safeguards": { "check_apis": after },
        "cluster": with_absent(items(&input["sync_targets"]).iter().map(target).collect(), &input["current"]),
        "workload": [{ "name": "web", "kcp": { "api_bindings": bindings } }],
    }));
    bench.now = Time::ZERO + Duration::seconds(NOW_S);
    for target in items(&input["sync_targets"]).iter().filter(|it| it["ready"] != "True") {
        bench.patch(text(&target["name"]), |it| it.health = Health::Unready { since: Time::LONG_AGO });
    }
    bench.create(|demand| {
        demand.memo = if selected { ProfileData::new(Selection("there".into())) } else { ProfileData::default() }
    });
    if let Some(current) = input["current"].as_str() {
        bench.hub.create_binding(bench.binding(current, None));
    }
    bench
}

/// Upstream names the last filter that had anything left to reject.
fn condition(input: &Value, answer: &Answer) -> Option<(&'static str, String)> {
    let rejections = answer.notes(|note| if let Note::Rejected(why) = note { Some(*why) } else { None });
    let all_within = |stages: &[Rejection]| rejections.iter().all(|(_, why)| stages.contains(why));
    let remarks =
        answer.notes(
            |note| if let Note::Remark(text) = note { text.split(' ').next_back().map(str::to_owned) } else { None },
        );
    let pairs =
        items(&input["sync_targets"]).iter().flat_map(|it| remarks.iter().filter(|(name, _)| it["name"] == **name));
    let pairs: Vec<String> =
        pairs.map(|(target, binding)| format!("SyncTarget {target} does not support APIBinding {binding}")).collect();
    Some(match answer.outcome {
        Outcome::Placed => return None,
        Outcome::Failed(NO_LOCATION) => ("ScheduleLocationNotFound", "No selected location is scheduled".into()),
        Outcome::Failed(_) => ("ScheduleLocationNotFound", "Selected location is not found".into()),
        _ if all_within(&[Rejection::Selector]) => ("NoValidTarget", "No SyncTarget in the selected Location".into()),
        _ if all_within(&[Rejection::Selector, Rejection::MissingApi]) => ("NoValidTarget", pairs.join(", ")),
        _ => ("NoValidTarget", "No SyncTarget is ready or non evicting".into()),
    })
}

pub fn sync_targets(input: &Value) -> Value {
    let side = |after: bool| {
        let mut bench = prepare(input, after);
        let answer = bench.reconcile(DEMAND);
        let (candidates, chosen) = (answer.with(Note::Candidate), bench.placement().next().map(|(name, _)| name));
        let action = match (input["current"].as_str(), chosen.as_deref()) {
            (None, None) => "none",
            (_, None) => "clear",
            (current, chosen) if current == chosen => "keep",
            _ => "pick",
        };
        assert!(chosen.is_none_or(|chosen| candidates.contains(&chosen)));
        if !after {
            return json!({ "action": action, "candidates": candidates });
        }
        let (reason, message) = condition(input, &answer).unzip();
        json!({ "action": action, "candidates": candidates, "scheduled": reason.is_none(), "reason": reason, "message": message })
    };
    let names = items(&input["sync_targets"]).iter().map(|it| text(&it["name"]));
    let keys = names.map(|name| (name, hashes::target_key(text(&input["location_workspace"]), name)));
    json!({ "before": side(false), "after": side(true), "keys": Value::from_iter(keys) })
}
