//! That an import reads a hub as its system does, and what it says is already so.

use serde_json::{Value, json};

use crate::support::{Ran, folder, json, run};

/// Each object is its kind, its metadata and its other fields.
fn objects(api: &str, all: &[(&str, &str, &str)]) -> String {
    let one = |(kind, metadata, rest): &(&str, &str, &str)| {
        format!("---\n{{apiVersion: {api}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
    };
    all.iter().map(one).collect()
}

fn deployment(metadata: &str, replicas: u32, pod: &str) -> String {
    let spec = format!("spec: {{replicas: {replicas}, template: {{spec: {{{pod}}}}}}}");
    objects("apps/v1", &[("Deployment", metadata, &spec)])
}

const WEB: &str = "name: web, namespace: shop";
const ONE_CPU: &str = "containers: [{resources: {requests: {cpu: 1}}}]";

/// Returns the import, and the run of a drill on it.
fn drill(hub: &str, keys: &str) -> (Ran, Value) {
    let folder = folder(&[("hub.yaml", hub), ("drill.toml", &format!("include = 'fleet.toml'\n{keys}"))]);
    let imported = run(&folder, "import hub.yaml -o fleet.toml");
    assert_eq!(imported.status, 0, "{}", imported.err);
    let ran = run(&folder, "drill.toml --format json");
    assert!(ran.status < 2, "{}", ran.err);
    (imported, json(&ran)["runs"][0].take())
}

fn running(hub: &str) -> Value {
    drill(hub, "").1["end"]["running"].take()
}

fn karmada(clusters: [&str; 2], policies: &[(&str, &str)]) -> String {
    let mut hub = objects(
        "cluster.karmada.io/v1alpha1",
        &[("Cluster", "name: a, labels: {region: x}", clusters[0]), ("Cluster", "name: b", clusters[1])],
    );
    for (name, spec) in policies {
        let spec =
            format!("spec: {{resourceSelectors: [{{apiVersion: apps/v1, kind: Deployment, name: ''}}], {spec}}}");
        hub += &objects(
            "policy.karmada.io/v1alpha1",
            &[("PropagationPolicy", &format!("name: {name}, namespace: shop"), &spec)],
        );
    }
    hub
}

const PLAIN: [&str; 2] = ["spec: {}", "spec: {}"];
const DYNAMIC: &str = "placement: {replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}}";

fn on(cluster: &str) -> String {
    format!("placement: {{clusterAffinity: {{clusterNames: [{cluster}]}}, replicaScheduling: {{}}}}")
}

fn karmada_binding(placement: &str, clusters: &str) -> String {
    let spec = format!(
        "spec: {{resource: {{apiVersion: apps/v1, kind: Deployment, {WEB}}}, replicas: 2, clusters: [{clusters}], {placement}}}"
    );
    objects("work.karmada.io/v1alpha2", &[("ResourceBinding", "name: web-deployment, namespace: shop", &spec)])
}

#[test]
fn a_member_reserves_more_for_a_pod_than_the_scheduler_estimates() {
    let pod = "containers: [{resources: {limits: {cpu: 1, memory: 1Gi}}}], overhead: {cpu: 1}, resources: {limits: {memory: 9Gi}}, \
        initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 2}}}, {resources: {requests: {cpu: 3}}}]";
    let hub = karmada(PLAIN, &[("p", DYNAMIC)]) + &deployment(WEB, 1, pod);
    let fleet: Value = toml::from_str(&run(&folder(&[("hub.yaml", &hub)]), "import hub.yaml").out).unwrap();
    assert_eq!(fleet["workload"][0]["resources"], json!({ "cpu": 6, "memory": "1Gi" }));
    assert_eq!(fleet["workload"][0]["scheduler_resources"], json!({ "cpu": 4, "memory": "1Gi" }));
}

#[test]
fn a_karmada_claim_beats_priority_until_its_policy_is_gone() {
    let hub = karmada(PLAIN, &[("first", &format!("priority: 9, {}", on("a"))), ("old", &on("b"))]);
    let claimed = |by: &str| {
        let claim = format!(
            "{WEB}, labels: {{propagationpolicy.karmada.io/permanent-id: x}}, \
             annotations: {{propagationpolicy.karmada.io/name: {by}, propagationpolicy.karmada.io/namespace: shop}}"
        );
        running(&(hub.clone() + &deployment(&claim, 2, ONE_CPU)))
    };
    assert_eq!(claimed("old"), json!({ "shop/web": { "b": 2 } }));
    assert_eq!(claimed("gone"), json!({ "shop/web": { "a": 2 } }));
}

#[test]
fn karmadas_labels_and_fields_are_kept_apart() {
    for (affinity, cluster) in [
        ("labelSelector: {matchLabels: {region: x}}", "a"),
        ("fieldSelector: {matchExpressions: [{key: region, operator: In, values: [x]}]}", "b"),
    ] {
        let hub = karmada(
            ["spec: {}", "spec: {region: x}"],
            &[("p", &format!("placement: {{clusterAffinity: {{{affinity}}}}}"))],
        );
        assert_eq!(running(&(hub + &deployment(WEB, 1, ONE_CPU))), json!({ "shop/web": { cluster: 1 } }));
    }
}

#[test]
fn karmadas_estimates_count_pending_pods_grades_and_missing_resources() {
    let status = |more: &str| {
        format!("status: {{resourceSummary: {{allocatable: {{cpu: 8, memory: 32Gi, pods: 99}}, {more}}}}}")
    };
    let with = |more: &str, pod: &str| {
        running(&(karmada([&status(more), &status("")], &[("p", DYNAMIC)]) + &deployment(WEB, 6, pod)))
    };
    assert_eq!(with("allocating: {cpu: 8}", ONE_CPU), json!({ "shop/web": { "b": 6 } }));
    assert_eq!(
        with("allocatableModelings: [{grade: 3, count: 1}]", ONE_CPU),
        json!({ "shop/web": { "a": 2, "b": 4 } })
    );
    assert_eq!(with("", "containers: [{resources: {limits: {example.com/fpga: 1}}}]"), json!({}));
}

#[test]
fn karmada_places_jobs_and_holds_back_reserved_namespaces() {
    let policy = "spec: {resourceSelectors: [{apiVersion: batch/v1, kind: Job}], placement: {clusterAffinity: {clusterNames: [a]}}}";
    let job = "spec: {parallelism: 5, completions: 3, template: {spec: {priorityClassName: low}}}";
    let hub = karmada(PLAIN, &[])
        + &objects("policy.karmada.io/v1alpha1", &[("ClusterPropagationPolicy", "name: p", policy)])
        + &objects("batch/v1", &[("Job", WEB, job), ("Job", "name: own, namespace: kube-system", job)])
        + &objects("batch.example.com/v1", &[("Job", "name: other, namespace: shop", job)]);
    let (imported, run) = drill(&hub, "");
    assert_eq!(run["end"]["running"], json!({ "shop/web": { "a": 3 } }));
    assert!(imported.err.contains("priorityClassName, since members have no nodes (shop/web)"), "{}", imported.err);
}

#[test]
fn a_karmada_override_wins_over_the_scheduled_count() {
    let rules = "spec: {overrideRules: [{targetCluster: {labelSelector: {matchLabels: {region: x}}}, \
        overriders: {plaintext: [{path: /spec/replicas, operator: replace, value: 7}]}}]}";
    let hub = karmada(PLAIN, &[("p", "placement: {}")])
        + &objects("policy.karmada.io/v1alpha1", &[("OverridePolicy", WEB, rules)]);
    let (_, run) = drill(&(hub + &deployment(WEB, 2, ONE_CPU)), "");
    assert_eq!((&run["end"]["running"], &run["passed"]), (&json!({ "shop/web": { "a": 7, "b": 2 } }), &json!(true)));
}

#[test]
fn a_karmada_duplicate_stays_although_a_pass_would_choose_another_region() {
    let placement = "placement: {spreadConstraints: [{spreadByField: region, maxGroups: 1}, {spreadByField: cluster, maxGroups: 1}]}";
    let cluster = |region: &str, pods: u32| {
        format!("spec: {{region: {region}}}, status: {{resourceSummary: {{allocatable: {{pods: {pods}}}}}}}")
    };
    let hub =
        karmada([&cluster("x", 2), &cluster("y", 99)], &[]) + &karmada_binding(placement, "{name: a, replicas: 2}");
    assert_eq!(drill(&hub, "").1["stats"]["writes"], 0);
}

#[test]
fn an_edited_policy_takes_effect_and_what_that_stops_fails_no_drill() {
    let hub = karmada(PLAIN, &[("p", &on("b"))])
        + &karmada_binding(&on("a"), "{name: a, replicas: 2}")
        + &deployment(WEB, 2, ONE_CPU);
    let (imported, run) =
        drill(&hub, "expect.min_running.'*' = '100%'\nevent = [{ at = '5m', action = 'drain', cluster = 'a' }]");
    assert!(imported.err.contains("already so: disruption"), "{}", imported.err);
    assert_eq!(
        [&run["end"]["running"], &run["passed"], &run["moves"]],
        [&json!({ "shop/web": { "b": 2 } }), &json!(true), &json!([])]
    );
    assert_eq!(drill(&hub, "event = [{ at = '5m', action = 'crash', cluster = 'b' }]").1["passed"], false);
}

fn kubeadmiral(policy: &str) -> String {
    let policy = format!("spec: {{{policy}}}");
    let all = [
        ("FederatedCluster", "name: a", ""),
        ("FederatedCluster", "name: b", ""),
        ("PropagationPolicy", "name: p, namespace: shop", &policy),
    ];
    objects("core.kubeadmiral.io/v1alpha1", &all)
}

const UNDER_P: &str = "name: web, namespace: shop, labels: {kubeadmiral.io/propagation-policy-name: p}";

fn federated(kind: &str, clusters: &str, more: &str) -> String {
    let spec = format!(
        "spec: {{template: {{apiVersion: apps/v1, kind: {kind}, metadata: {{{WEB}}}, spec: {{replicas: 4}}}}, \
         placements: [{{controller: kubeadmiral.io/global-scheduler, placement: [{clusters}]}}], {more}}}"
    );
    objects("core.kubeadmiral.io/v1alpha1", &[("FederatedObject", UNDER_P, &spec)])
}

#[test]
fn kubeadmiral_divides_only_kinds_with_a_replicas_path() {
    let hub =
        kubeadmiral("schedulingMode: Divide") + &objects("apps/v1", &[("StatefulSet", UNDER_P, "spec: {replicas: 4}")]);
    assert_eq!(running(&hub), json!({ "shop/web": { "a": 4, "b": 4 } }));
    let config = "spec: {sourceType: {group: apps, kind: StatefulSet}, pathDefinition: {replicasSpec: spec.replicas}}";
    let hub = hub + &objects("core.kubeadmiral.io/v1alpha1", &[("FederatedTypeConfig", "name: sets", config)]);
    assert_eq!(running(&hub), json!({ "shop/web": { "a": 2, "b": 2 } }));
}

#[test]
fn kubeadmirals_field_entries_all_have_to_hold() {
    let entry = |names: &str| format!("{{key: metadata.name, operator: In, values: [{names}]}}");
    for (entries, expected) in [
        (entry("a"), json!({ "shop/web": { "a": 1 } })),
        (format!("{}, {}", entry("a"), entry("b")), json!({})),
        (entry("a, b"), json!({})),
    ] {
        let hub = kubeadmiral(&format!("clusterAffinity: [{{matchFields: [{entries}]}}]"));
        assert_eq!(running(&(hub + &deployment(UNDER_P, 1, ONE_CPU))), expected, "{entries}");
    }
}

#[test]
fn kubeadmirals_last_patch_is_the_count_through_a_scale() {
    let patch = "overrides: [{controller: kubeadmiral.io/overridepolicy-controller, \
        clusters: [{cluster: a, patches: [{path: /spec/replicas, value: 1}]}]}]";
    let hub = kubeadmiral("") + &federated("Deployment", "{cluster: a}, {cluster: b}", patch);
    let (_, run) = drill(&hub, "event = [{ at = '5m', action = 'scale', workload = '*', replicas = 6 }]");
    assert_eq!((&run["end"]["running"], &run["findings"]), (&json!({ "shop/web": { "a": 1, "b": 6 } }), &json!([])));
}

#[test]
fn a_kubeadmiral_placement_stays_unless_the_policy_has_been_edited() {
    let placed = federated("Deployment", "{cluster: a}", "");
    assert_eq!(running(&(kubeadmiral("maxClusters: 2") + &placed)), json!({ "shop/web": { "a": 4 } }));
    assert_eq!(running(&(kubeadmiral("placement: [{cluster: b}]") + &placed)), json!({ "shop/web": { "b": 4 } }));
    let reapplied = kubeadmiral("maxClusters: 1") + &placed + &kubeadmiral("maxClusters: 2");
    assert_eq!(running(&reapplied), json!({ "shop/web": { "a": 4, "b": 4 } }));
}

const FLEET: &str = "placement.kubernetes-fleet.io/v1";
const SHOP: &str = "{group: '', version: v1, kind: Namespace, name: shop}";

fn kubefleet(selectors: &str, policy: &str) -> String {
    let usage = "status: {agentStatus: [{type: MemberAgent, conditions: [{type: Joined, status: 'True'}, {type: Healthy, status: 'True'}]}], \
        resourceUsage: {capacity: {cpu: 64}, allocatable: {cpu: 60}}}";
    let spec = format!("spec: {{resourceSelectors: [{selectors}], policy: {{{policy}}}}}");
    let all = [
        ("MemberCluster", "name: a", usage),
        ("MemberCluster", "name: b", ""),
        ("ClusterResourcePlacement", "name: p", &spec),
    ];
    objects(FLEET, &all) + &deployment(WEB, 2, ONE_CPU) + &deployment("name: db, namespace: shop", 1, ONE_CPU)
}

fn required(term: &str) -> String {
    format!(
        "affinity: {{clusterAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{clusterSelectorTerms: [{{{term}}}]}}}}}}"
    )
}

fn bound_on_a() -> String {
    objects(
        FLEET,
        &[(
            "ClusterResourceBinding",
            "name: b, labels: {kubernetes-fleet.io/parent-CRP: p}",
            "spec: {state: Bound, targetCluster: a}",
        )],
    )
}

#[test]
fn the_deployments_of_a_kubefleet_placement_keep_their_names_and_move_together() {
    let hub = kubefleet(SHOP, "placementType: PickN, numberOfClusters: 1") + &bound_on_a();
    assert_eq!(running(&hub), json!({ "shop/db": { "a": 1 }, "shop/web": { "a": 2 } }));
    let events =
        "event = [{ at = '4m', action = 'cordon', cluster = 'a' }, { at = '5m', action = 'drain', cluster = 'a' }]";
    assert_eq!(drill(&hub, events).1["end"]["running"], json!({ "shop/db": { "b": 1 }, "shop/web": { "b": 2 } }));
}

#[test]
fn kubefleet_selects_by_scope_and_fails_a_whole_placement_on_an_error() {
    let (only_a, web) =
        ("placementType: PickFixed, clusterNames: [a]", "{group: apps, version: v1, kind: Deployment, name: web}");
    let scoped = "{kind: Namespace, name: shop, selectionScope: NamespaceWithResourceSelectors}";
    let by_name_label = "{kind: Namespace, labelSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}";
    for (selectors, count) in [
        (format!("{scoped}, {web}"), 1),
        (by_name_label.to_owned(), 2),
        (format!("{scoped}, {web}, {web}"), 0),
        (format!("{SHOP}, {web}"), 0),
        ("{kind: Namespace}".to_owned(), 0),
    ] {
        assert_eq!(running(&kubefleet(&selectors, only_a)).as_object().unwrap().len(), count, "{selectors}");
    }
}

#[test]
fn kubefleet_opens_envelopes_and_applies_overrides() {
    let inner = "data: {job.yaml: {apiVersion: batch/v1, kind: Job, metadata: {name: job, namespace: shop}, spec: {parallelism: 3}}}";
    let delete = "spec: {resourceSelectors: [{group: apps, kind: Deployment, name: web}], policy: {overrideRules: [{overrideType: Delete, \
        clusterSelector: {clusterSelectorTerms: [{labelSelector: {matchLabels: {kubernetes-fleet.io/member-name: b}}}]}}]}}";
    let hub =
        kubefleet(SHOP, "") + &objects(FLEET, &[("ResourceEnvelope", WEB, inner), ("ResourceOverride", WEB, delete)]);
    let (_, run) = drill(&hub, "");
    let expected = json!({ "shop/db": { "a": 1, "b": 1 }, "shop/job": { "a": 3, "b": 3 }, "shop/web": { "a": 2 } });
    assert_eq!((&run["end"]["running"], &run["passed"]), (&expected, &json!(true)));
}

#[test]
fn kubefleets_three_figures_for_a_resource_are_separate() {
    for (property, count) in [("total", 2), ("allocatable", 0), ("available", 0)] {
        let least = if property == "available" { 1 } else { 64 };
        let test = format!("{{name: resources.kubernetes-fleet.io/{property}-cpu, operator: Ge, values: ['{least}']}}");
        let hub = kubefleet(SHOP, &required(&format!("propertySelector: {{matchExpressions: [{test}]}}")));
        assert_eq!(running(&hub).as_object().unwrap().len(), count, "{property}");
    }
}

#[test]
fn a_kubefleet_binding_is_picked_again_only_if_the_policy_has_been_edited() {
    let on_b = required("labelSelector: {matchLabels: {kubernetes-fleet.io/member-name: b}}");
    let hub = kubefleet(SHOP, &format!("placementType: PickN, numberOfClusters: 1, {on_b}")) + &bound_on_a();
    assert_eq!(running(&hub)["shop/web"], json!({ "a": 2 }));
    let latest =
        "name: p-0, labels: {kubernetes-fleet.io/parent-CRP: p, kubernetes-fleet.io/is-latest-snapshot: 'true'}";
    let snapshot =
        objects(FLEET, &[("ClusterSchedulingPolicySnapshot", latest, "spec: {policy: {placementType: PickN}}")]);
    assert_eq!(running(&(hub + &snapshot))["shop/web"], json!({ "b": 2 }));
}

#[test]
fn what_is_already_short_fails_a_drill_only_if_it_gets_worse() {
    let hub = kubefleet(SHOP, "placementType: PickN, numberOfClusters: 3") + &bound_on_a();
    let passes = |keys: &str| drill(&hub, keys).1["passed"] == true;
    let (floor, outage) =
        ("expect.min_running.'*' = '90%'\n", "event = [{ at = '5m', action = 'crash', cluster = 'a', for = '1m' }]");
    assert!(passes(floor) && passes(outage) && passes("expect.failed_scale_up = 2"));
    assert!(!passes(&format!("{floor}{outage}")));
    assert!(!passes("event = [{ at = '1m', action = 'scale', workload = 'shop/web', replicas = 3 }]"));
    assert!(!passes("capacity_scale = 0.01"));
    assert!(drill(&hub, "").1["findings"].as_array().unwrap().iter().all(|it| it["status"] == "already_so"));
    // What only a manifest asks for is a finding like any other.
    assert_eq!(drill(&kubefleet(SHOP, "placementType: PickN, numberOfClusters: 3"), "").1["passed"], false);
}

#[test]
fn another_profile_gives_one_warning_for_each_kind_of_key() {
    let many: String =
        (0..50).map(|number| deployment(&format!("name: w{number}, namespace: shop"), 1, ONE_CPU)).collect();
    let (_, run) = drill(&(karmada(PLAIN, &[("p", DYNAMIC)]) + &many), "scheduler.profile = 'default'");
    assert_eq!(run["warnings"], json!(["the profile `default` ignores `karmada` (written in 51 places)"]));
}

#[test]
fn an_openmcp_request_adopts_its_claim_and_an_ignored_one_gets_nothing() {
    let (shared, wants) = ("spec: {purposes: [lab], tenancy: Shared}", "spec: {purpose: lab}");
    let hub = objects(
        "clusters.openmcp.cloud/v1alpha1",
        &[
            ("Cluster", "name: a, namespace: n", shared),
            ("Cluster", "name: b, namespace: n, finalizers: [request.clusters.openmcp.cloud/u1]", shared),
            ("ClusterRequest", "name: claims, namespace: n, uid: u1", wants),
            ("ClusterRequest", "name: ignored, namespace: n, annotations: {openmcp.cloud/operation: ignore}", wants),
        ],
    );
    assert_eq!(running(&hub), json!({ "n/claims": { "b": 1 } }));
}

/// Imports the hub with a file of edits, and plays it.
fn edited(hub: &str, edit: &str) -> (String, Ran) {
    let folder = folder(&[("hub.yaml", hub), ("edit.yaml", edit)]);
    assert_eq!(run(&folder, "import hub.yaml edit.yaml -o fleet.toml").status, 0);
    (crate::support::read(&folder, "fleet.toml"), run(&folder, "fleet.toml"))
}

/// Two replicas run on `a`, which has 10 CPUs and 4 of them taken by others.
fn loaded_karmada() -> String {
    let a = "status: {resourceSummary: {allocatable: {cpu: 10, pods: 99}, allocated: {cpu: 6}}}";
    karmada([a, PLAIN[1]], &[("p", &on("a"))]).replace("name: b}", "name: b, resourceVersion: '7'}")
        + &karmada_binding(&on("a"), "{name: a, replicas: 2}")
        + &deployment(WEB, 2, ONE_CPU)
}

#[test]
fn what_an_edit_breaks_is_not_already_so() {
    let policy = |name: &str, spec: &str| karmada(PLAIN, &[(name, spec)]).rsplit("---").next().unwrap().to_owned();
    let rule =
        "spec: {overrideRules: [{overriders: {plaintext: [{path: /spec/replicas, operator: replace, value: 50}]}}]}";
    let new_override = objects("policy.karmada.io/v1alpha1", &[("OverridePolicy", WEB, rule)]);
    for edit in [policy("p", &on("typo")), deployment(WEB, 400, ONE_CPU), new_override] {
        let (file, ran) = edited(&loaded_karmada(), &edit);
        assert!(ran.status == 1 && !file.contains("[[already_so]]"), "{edit}\n{}", ran.out);
    }
    assert_eq!(edited(&loaded_karmada(), &deployment(WEB, 6, ONE_CPU)).1.status, 0);
}

#[test]
fn edited_requests_leave_the_load_of_others_as_it_was() {
    let (file, ran) = edited(&loaded_karmada(), &deployment(WEB, 2, &ONE_CPU.replace('1', "4")));
    assert!(file.contains("used = { cpu = 4 }") && !file.contains("scheduler_resources"), "{file}");
    assert_eq!(ran.status, 1);
}

#[test]
fn a_copy_that_the_dump_shows_as_failed_is_named() {
    let failed = |binding: String, status: &str| {
        format!("{}, status: {{{status}}}}}\n", binding.trim_end().strip_suffix('}').unwrap())
    };
    let hubs = [
        karmada(PLAIN, &[])
            + &failed(karmada_binding(&on("a"), "{name: a, replicas: 2}"), "aggregatedStatus: [{health: Unhealthy}]"),
        kubefleet(SHOP, "") + &failed(bound_on_a(), "conditions: [{type: Available, status: 'False'}]"),
    ];
    hubs.iter().for_each(|hub| assert!(drill(hub, "").0.err.contains("failed or unhealthy"), "{hub}"));
}

#[test]
fn a_drills_own_shortfall_is_not_taken_for_the_hubs() {
    let hub = kubefleet(SHOP, "placementType: PickN, numberOfClusters: 3") + &bound_on_a();
    let scale = "expect.ignore_unavoidable = true\nevent = [{ at = '5m', action = 'scale', workload = 'shop/web', replicas = 3 }]";
    let findings = drill(&hub, scale).1["findings"].take();
    let old: Vec<&Value> = findings.as_array().unwrap().iter().filter(|it| it["status"] == "already_so").collect();
    assert!(!old.is_empty() && old.iter().all(|it| it["avoidable"] == false), "{findings:#}");
}

#[test]
fn a_release_that_is_under_way_goes_on_at_the_pace_of_its_strategy() {
    let hub = kubefleet(SHOP, "placementType: PickFixed, clusterNames: [a]").replace(
        "clusterNames: [a]}}",
        "clusterNames: [a]}, strategy: {rollingUpdate: {maxUnavailable: MOST}}}, status: {observedResourceIndex: '3'}",
    ) + &bound_on_a().replace("state: Bound", "state: Bound, resourceSnapshotName: p-2-snapshot");
    for (most, revision) in [("1", 2), ("0", 1)] {
        let (imported, run) = drill(&hub.replace("MOST", most), "");
        assert!(imported.err.contains("a release that is under way"), "{}", imported.err);
        assert_eq!((&run["end"]["revisions"]["shop/web"]["a"], &run["passed"]), (&json!(revision), &json!(true)));
    }
    let status = "}, status: {aggregatedStatus: [{clusterName: a, status: {replicas: 3, updatedReplicas: 1}}]}}\n";
    let binding = karmada_binding(&on("a"), "{name: a, replicas: 2}").replace("}}\n", status);
    assert_eq!(drill(&(karmada(PLAIN, &[]) + &binding), "").1["end"]["revisions"]["shop/web"]["a"], 2);
}

#[test]
fn a_change_that_leaves_a_workload_no_place_fails_its_preview() {
    let placed = kubeadmiral("schedulingMode: Duplicate") + &deployment(UNDER_P, 2, ONE_CPU);
    let applied = r#"annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"metadata": {"labels": {"kubeadmiral.io/propagation-policy-name": "p"}}}'}"#;
    let selected = |selector: &str| kubefleet(selector, "placementType: PickAll");
    for (hub, change) in [
        (placed.clone(), kubeadmiral("schedulingMode: Duplicate, clusterSelector: {env: prd}")),
        (placed.replace(UNDER_P, &format!("{UNDER_P}, {applied}")), deployment(WEB, 2, ONE_CPU)),
        (selected(SHOP) + &bound_on_a(), selected(&SHOP.replace("shop", "shp"))),
    ] {
        let folder = folder(&[("hub.yaml", &hub), ("change.yaml", &change)]);
        let ran = run(&folder, "preview hub.yaml --apply change.yaml");
        assert!(ran.status == 1 && ran.out.starts_with("With this change, shop/"), "{}{}", ran.out, ran.err);
        assert!(!ran.out.contains("adds"), "{}", ran.out);
    }
}

#[test]
fn a_copy_that_leaves_a_terminating_cluster_is_already_so_and_no_move_of_a_drill() {
    let placement = "placement: {replicaScheduling: {replicaSchedulingType: Duplicated}}";
    let hub = karmada(PLAIN, &[("p", placement)])
        .replace("name: b", "name: b, deletionTimestamp: 2026-01-01T00:00:00Z")
        + &deployment(WEB, 2, ONE_CPU)
        + &karmada_binding(placement, "{name: a, replicas: 2}, {name: b, replicas: 2}");
    let (imported, run) = drill(&hub, "event = [{ at = '5m', action = 'scale', workload = 'shop/web', replicas = 3 }]");
    assert!(imported.err.contains("already so: a copy is about to be removed (shop/web)"), "{}", imported.err);
    assert_eq!([&run["end"]["running"], &run["moves"]], [&json!({ "shop/web": { "a": 3 } }), &json!([])]);
}

#[test]
fn an_error_names_the_object_and_the_field_as_the_manifest_has_them() {
    let request = objects("clusters.openmcp.cloud/v1alpha1", &[("ClusterRequest", WEB, "spec: {purpose: ''}")]);
    let settings = "data: {config: 'scheduler: {strategy: Balancd, purposeMappings: {mcp: {}}}'}";
    let configured = request.replace("''", "mcp") + &objects("v1", &[("ConfigMap", WEB, settings)]);
    let budget = objects(
        "placement.kubernetes-fleet.io/v1",
        &[("ClusterResourcePlacementDisruptionBudget", "name: p", "spec: {minAvailable: 1, maxUnavailable: 1}")],
    );
    for (hub, error) in [
        (request, "ClusterRequest shop/web: it needs a `spec.purpose`"),
        (configured, "ConfigMap shop/web: scheduler.strategy: unknown"),
        (kubefleet("", "") + &budget, "Budget p: spec: it takes `minAvailable` or `maxUnavailable`"),
        (kubefleet("", "topologySpreadConstraints: [{maxSkew: 0}]"), "Constraints[0]: `maxSkew` has to be at least 1"),
        (
            kubeadmiral("placement: [{cluster: a, preferences: {minReplicas: 2, maxReplicas: 1}}]")
                + &federated("Deployment", "", ""),
            "spec.placement[0].preferences: `minReplicas` is above",
        ),
        (
            kubeadmiral("autoMigration: {when: {podUnschedulableFor: soon}}") + &federated("Deployment", "", ""),
            "spec.autoMigration.when.podUnschedulableFor: it has to be a duration",
        ),
    ] {
        let ran = run(&folder(&[("hub.yaml", &hub)]), "import hub.yaml");
        assert!(ran.status == 2 && ran.err.contains(error), "{error}: {}", ran.err);
    }
}
