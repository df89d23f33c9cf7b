use std::collections::BTreeMap;

use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::kubefleet::binding_choice::{BindingChoice, Score};
use fleetsim::internals::profiles::kubefleet::eviction;
use fleetsim::internals::profiles::kubefleet::triggers::Fulfilled;
use serde_json::{Value, json};

use crate::bench::{Bench, DEMAND};
use crate::words::*;

const EARLIER_POLICY: PolicyId = PolicyId(u32::MAX);

fn cluster(cluster: &Value) -> Value {
    let resources =
        entries(&cluster["resources"]).map(|(name, it)| (format!("resources.kubernetes-fleet.io/{name}"), it.clone()));
    let properties = entries(&cluster["properties"]).map(|(name, it)| (name.clone(), it.clone())).chain(resources);
    let (joined, healthy) = (text(&cluster["joined"]), text(&cluster["healthy"]));
    json!({
        "name": cluster["name"], "labels": cluster["labels"], "taints": list(&cluster["taints"], taint),
        "properties": Value::from_iter(properties),
        "kubefleet": {
            "joined": matches!(joined, "" | "True") && healthy != "Absent",
            "unhealthy_for": matches!(healthy, "False" | "Unknown").then(|| format!("{}s", number(&cluster["health_age_s"]))),
        },
    })
}

fn test(expression: &Value) -> Value {
    let signs = [("Gt", ">"), ("Ge", ">="), ("Lt", "<"), ("Le", "<="), ("Eq", "=="), ("Ne", "!=")];
    let (_, sign) = signs.into_iter().find(|(name, _)| expression["operator"] == *name).unwrap();
    json!(format!("{} {sign} {}", text(&expression["name"]), text(&expression["value"])))
}

fn workload(policy: &Value) -> Value {
    let required =
        |it: &Value| json!({ "selector": label_selector(it), "properties": list(&it["property_expressions"], test) });
    let preferred = |it: &Value| {
        let order = it["sorter"]["order"].as_str().map(str::to_lowercase);
        json!({ "weight": number(&it["weight"]), "selector": label_selector(it), "sort_by": it["sorter"]["name"], "order": order })
    };
    let spread = |it: &Value| json!({ "by": it["topology_key"], "max_skew": it["max_skew"], "soft": it["when_unsatisfiable"] == "ScheduleAnyway" });
    json!({
        "name": "web", "mode": "duplicate",
        "clusters": (policy["type"] == "PickN").then(|| number(&policy["number_of_clusters"])),
        "only": (policy["type"] == "PickFixed").then(|| items(&policy["cluster_names"])),
        "tolerations": list(&policy["tolerations"], toleration), "spread": list(&policy["topology_spread"], spread),
        "affinity": list(&policy["required"], required), "prefer": list(&policy["preferred"], preferred),
    })
}

fn binding(bench: &Bench, recorded: &Value) -> Binding {
    let state = match text(&recorded["state"]) {
        "Scheduled" => BindingState::Scheduled,
        "Bound" => BindingState::Bound,
        _ => BindingState::Unscheduled {
            since: Time::ZERO,
            was_bound: recorded["previous_state"] == "Bound",
            evicted: false,
            acknowledged: false,
        },
    };
    let score = |it: &Value| Score { spread: number(&it["spread"]) as i32, affinity: number(&it["affinity"]) as i32 };
    let policy =
        if flag(&recorded["old_snapshot"]) { EARLIER_POLICY } else { bench.plan.demands[0].record.policy.revision };
    let own = Finalizers::NONE.with(Finalizer::Scheduler);
    let binding = Binding {
        state,
        memo: BindingChoice { policy, score: recorded.get("score").map(score) }.into(),
        finalizers: if flag(&recorded["work_finalizer"]) { own.with(Finalizer::Sync) } else { own },
        ..bench.binding(text(&recorded["cluster"]), None)
    };
    if flag(&recorded["deleting"]) { binding.deleted(Time::ZERO, false) } else { binding }
}

fn describe(bench: &Bench, binding: &Binding, id: &str) -> Value {
    assert_eq!(binding.finalizers.has(Finalizer::Scheduler), !binding.is_deleting());
    let settled = if binding.was_bound() { "Bound" } else { "Scheduled" };
    without_nulls(json!({
        "id": id, "cluster": bench.name(binding.target),
        "state": if binding.is_unscheduled() { "Unscheduled" } else { settled },
        "previous_state": binding.is_unscheduled().then_some(settled),
        "old_snapshot": (BindingChoice::from(binding.memo).policy == EARLIER_POLICY).then_some(true),
        "score": BindingChoice::from(binding.memo).score.map(|it| json!({ "affinity": it.affinity, "spread": it.spread })),
        "deleting": binding.is_deleting().then_some(true),
    }))
}

pub fn schedule(input: &Value) -> Value {
    let (clusters, named) = (items(&input["clusters"]), json!([input["bindings"], input["policy"]["cluster_names"]]));
    let mut bench = Bench::new(json!({
        "scheduler": { "profile": "kubefleet" },
        "cluster": with_absent(clusters.iter().map(cluster).collect(), &named),
        "workload": [workload(&input["policy"])],
    }));
    for cluster in clusters {
        let last = Time::ZERO - Duration::seconds(number(&cluster["heartbeat_age_s"]));
        let heartbeat = if flag(&cluster["never_reported"]) { Heartbeat::Never } else { Heartbeat::Silent { last } };
        bench.patch(text(&cluster["name"]), |it| it.heartbeat = heartbeat);
        if flag(&cluster["leaving"]) {
            bench.terminate(text(&cluster["name"]));
        }
    }
    bench.create(|_| {});
    let ids: BTreeMap<BindingId, &str> = items(&input["bindings"])
        .iter()
        .map(|it| (bench.hub.create_binding(binding(&bench, it)).id, text(&it["id"])))
        .collect();
    let cycles = (1..1000).find(|_| !bench.reconcile(DEMAND).again_at_once);
    let (settled, fulfilled) = (
        Vec::from_iter(bench.records().bindings(DEMAND).iter().copied()),
        bench.demand().memo.get().map(|it: &Fulfilled| it.holds),
    );
    bench.reconcile(DEMAND);
    assert_eq!(
        settled,
        Vec::from_iter(bench.records().bindings(DEMAND).iter().copied()),
        "one more cycle changed a binding"
    );
    let mut bindings: Vec<Value> =
        settled.iter().map(|it| describe(&bench, it, ids.get(&it.id).unwrap_or(&"new"))).collect();
    bindings.sort_by_key(|it| (text(&it["cluster"]).to_owned(), text(&it["id"]).to_owned()));
    json!({ "bindings": bindings, "cycles": cycles, "fulfilled": fulfilled })
}

pub fn eviction(input: &Value) -> Value {
    let mut workload = workload(&input["placement"]);
    // A budget with neither field blocks every eviction, as does one that can never be met.
    workload["budget"] =
        if input["budget"] == json!({}) { json!({ "min_available": u32::MAX }) } else { input["budget"].clone() };
    let mut bench = Bench::new(json!({
        "scheduler": { "profile": "kubefleet" }, "cluster": with_absent(Vec::new(), input), "workload": [workload],
    }));
    if !input["placement"].is_null() {
        bench.create(|demand| demand.deleted_at = flag(&input["placement"]["deleting"]).then_some(Time::ZERO));
    }
    for recorded in items(&input["bindings"]) {
        let word = text(&recorded["status"]);
        let observed = Generation(u32::from(!matches!(word, "" | "none" | "stale_available" | "stale_failed")));
        let status = BindingStatus {
            observed,
            applied: 1,
            running: matches!(word, "available" | "stale_available").into(),
            ..BindingStatus::default()
        };
        bench.hub.create_binding(Binding { status, ..binding(&bench, recorded) });
    }
    let verdict = eviction::judge(bench.records(), DEMAND, bench.id(text(&input["target_cluster"])));
    let mut answer = json!({
        "outcome": verdict.code(), "valid": verdict.is_valid(), "executed": verdict.is_executed(),
        "binding_deleted": verdict.evicts(),
    });
    if let EvictionVerdict::BudgetAllows { available, total } | EvictionVerdict::BudgetBlocks { available, total } =
        verdict
    {
        (answer["available"], answer["total"]) = (json!(available), json!(total));
    }
    answer
}
