use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::openmcp::address::Address;
use fleetsim::internals::profiles::openmcp::address::ClusterOptions;
use fleetsim::internals::profiles::openmcp::create::generated_name;
use fleetsim::internals::profiles::openmcp::problems;
use fleetsim::internals::scheduler::parts::names::hashed_suffix;
use serde_json::{Value, json};

use crate::bench::Bench;
use crate::words::*;

pub fn names(input: &Value) -> Value {
    let request = format!("{}/{}", text(&input["request_namespace"]), text(&input["request_name"]));
    json!({ "hash": hashed_suffix(&request), "cluster_name": generated_name(text(&input["prefix"]), &request).ok() })
}

fn purpose(name: &str, mapping: &Value) -> Value {
    let tenancy = match (text(&mapping["tenancy"]), number(&mapping["tenancy_count"])) {
        ("Shared", 0) => json!("unlimited"),
        ("Shared", seats) => json!(seats),
        _ => json!("exclusive"),
    };
    json!({
        "name": name, "tenancy": tenancy,
        "openmcp": {
            "mapped": !mapping.is_null(), "selector": label_selector(&mapping["selector"]),
            "name": unless_empty(&mapping["name"]), "generate_name": unless_empty(&mapping["generate_name"]),
            "namespace": unless_empty(&mapping["namespace"]), "labels": mapping["labels"], "purposes": mapping["purposes"],
        },
    })
}

fn full_name(cluster: &Value) -> String {
    format!("{}/{}", text(&cluster["namespace"]), text(&cluster["name"]))
}

/// A name can come back with another purpose, so each `create` has a request of its own that lends it its policy.
fn scenario(input: &Value, after: bool) -> Value {
    let (config, steps) = (&input["config"], items(&input["steps"]));
    let creates = || steps.iter().filter(|step| step["op"] == "create");
    let mut purposes: BTreeSet<&str> = entries(&config["purposes"]).map(|(name, _)| &**name).collect();
    purposes.extend(items(&input["clusters"]).iter().flat_map(|it| items(&it["purposes"])).map(text));
    purposes.extend(creates().map(|step| text(&step["purpose"])));
    let names: BTreeSet<&str> = steps.iter().map(|step| text(&step["request"])).collect();
    let requests = names.iter().map(|name| json!({ "name": name, "purpose": purposes.first() })).chain(creates().map(|step| {
        json!({ "name": format!("uid/{}", text(&step["uid"])), "purpose": step["purpose"], "randomize_name": step["randomize"] })
    }));
    json!({
        "scheduler": {
            "profile": "openmcp",
            "openmcp": {
                "scope": text(&config["scope"]).to_lowercase(), "strategy": text(&config["strategy"]).to_lowercase(),
                "selector": label_selector(&config["cluster_selector"]), "suffix": "counter",
            },
        },
        "safeguards": { "deterministic_names": after, "recreate_lost_clusters": after },
        "purpose": Value::from_iter(purposes.iter().map(|name| purpose(name, &config["purposes"][name]))),
        "cluster": list(&input["clusters"], |it| json!({ "name": full_name(it), "labels": it["labels"], "purposes": it["purposes"] })),
        "request": Value::from_iter(requests),
    })
}

struct Story<'a> {
    bench: Bench,
    /// Sorted, so that an incarnation stands for a UID and sorts as it does.
    uids: Vec<&'a str>,
    phases: BTreeMap<DemandId, &'static str>,
}

impl<'a> Story<'a> {
    fn new(input: &'a Value, after: bool) -> Self {
        let stale = items(&input["clusters"]).iter().flat_map(|it| items(&it["request_uids"]));
        let uids: BTreeSet<&str> = stale.chain(items(&input["steps"]).iter().map(|it| &it["uid"])).map(text).collect();
        let mut story =
            Self { bench: Bench::new(scenario(input, after)), uids: Vec::from_iter(uids), phases: BTreeMap::new() };
        for cluster in items(&input["clusters"]) {
            let claim =
                |uid: &Value| Claim { demand: DemandId(u32::MAX), owner: story.incarnation(uid), is_finalizer: true };
            let claims = items(&cluster["request_uids"]).iter().map(claim).collect();
            story.bench.patch(&full_name(cluster), |it| {
                let own = ClusterOptions { namespace: None, exclusive: cluster["tenancy"] == "Exclusive" };
                (it.claims, Arc::make_mut(&mut it.spec).profile_data) = (claims, ProfileData::new(own));
                it.deleted_at = flag(&cluster["deleting"]).then_some(Time::LONG_AGO);
                if flag(&cluster["other_finalizer"]) {
                    it.finalizers = it.finalizers.with(Finalizer::Foreign);
                }
            });
        }
        story
    }

    fn incarnation(&self, uid: &Value) -> Incarnation {
        self.uids.binary_search(&text(uid)).unwrap().into()
    }

    fn planned(&self, name: &str) -> Demand {
        let mut records = self.bench.plan.demands.iter().map(|it| &it.record);
        records.find(|it| **self.bench.records().demand_name(it.id) == *name).unwrap().clone()
    }

    fn address(&self, id: DemandId) -> Option<&Address> {
        self.bench.records().demand(id)?.memo.get()
    }

    /// Returns whether a reconcile follows.
    fn act(&mut self, id: DemandId, step: &Value) -> bool {
        let record = self.bench.records().demand(id).map(|it| Demand::clone(it));
        let cluster = self.address(id).and_then(|it| it.find(self.bench.records())).cloned();
        match (text(&step["op"]), record, cluster) {
            ("create", ..) => {
                let lender = self.planned(&format!("uid/{}", text(&step["uid"])));
                let (incarnation, finalizers) =
                    (self.incarnation(&step["uid"]), Finalizers::NONE.with(Finalizer::Scheduler));
                self.bench.hub.put_demand(Demand { id, incarnation, finalizers, ..lender });
            }
            ("delete", Some(record), _) => self.bench.hub.put_demand(Demand { deleted_at: Some(Time::ZERO), ..record }),
            ("lose_status", Some(record), _) => {
                self.bench.hub.lose(Subject::Demand(id));
                self.bench.hub.put_demand(Demand { memo: ProfileData::default(), ..record });
            }
            ("lose_request", ..) => self.bench.hub.lose(Subject::Demand(id)),
            ("lose_cluster", _, Some(cluster)) => self.bench.hub.lose(Subject::Target(cluster.id)),
            ("delete_cluster", _, Some(cluster)) => {
                self.bench.hub.put_target(Target { deleted_at: Some(Time::ZERO), ..cluster })
            }
            _ => {}
        }
        matches!(text(&step["op"]), "create" | "reconcile" | "delete" | "lose_status")
    }

    fn step(&mut self, step: &Value) -> Value {
        let id = self.planned(text(&step["request"])).id;
        let mut error: Option<&str> = None;
        if self.act(id, step) {
            error = match self.bench.reconcile(id).outcome {
                Outcome::Failed(problems::UNKNOWN_PURPOSE) => Some("ConfigurationProblem"),
                Outcome::Failed(problems::NAME_CONFLICT) => Some("ClusterConflict"),
                Outcome::Failed(problems::CLUSTER_DELETING) => Some("PlatformClusterInteractionProblem"),
                Outcome::Failed(_) => Some("InternalError"),
                _ => None,
            };
            self.phases.insert(id, if error.is_some() { "Pending" } else { "Granted" });
        }
        let phase = self.bench.records().demand(id).map(|_| self.phases[&id]);
        json!({ "phase": phase, "cluster": self.address(id).map(Address::to_string), "error": error })
    }

    fn describe(&self, cluster: &Target) -> Value {
        let Address { namespace, name } = Address::of(cluster);
        json!({
            "namespace": namespace, "name": name, "labels": cluster.spec.labels, "purposes": cluster.spec.purposes,
            "tenancy": if cluster.spec.profile_data.get::<ClusterOptions>().unwrap().exclusive { "Exclusive" } else { "Shared" },
            "request_uids": Value::from_iter(cluster.claims.in_order().map(|it| self.uids[usize::from(it.owner)])),
            "other_finalizer": cluster.finalizers.has(Finalizer::Foreign), "deleting": cluster.is_terminating(),
        })
    }
}

pub fn schedule(input: &Value) -> Value {
    let side = |after: bool| {
        let mut story = Story::new(input, after);
        let steps = list(&input["steps"], |step| story.step(step));
        let mut clusters: Vec<Value> = story.bench.records().clusters().map(|it| story.describe(it)).collect();
        clusters.sort_by_key(full_name);
        json!({ "steps": steps, "clusters": clusters })
    };
    json!({ "before": side(false), "after": side(true) })
}
