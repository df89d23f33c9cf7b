//! What the reader says about keys that belong to a profile.

use crate::support::{plan, try_plan};

const STORY: &str = r#"cluster = [{ name = "a" }]
    workload = [{ name = "web" }]
    event = [{ name = "e", at = "1m", action = "restart" }]"#;

#[test]
fn a_key_that_the_profile_ignores_is_a_warning_there_and_only_there() {
    let cases = [
        ("kubeadmiral", "kubefleet", "workload.web.budget.min_available=1"),
        ("kubefleet", "karmada", "workload.web.weights.a=1"),
        ("kubefleet", "default", "workload.web.mode=divide"),
        ("kubefleet", "default", "workload.web.spread=zone"),
        ("kubefleet", "default", "workload.web.apis=x"),
        ("kubefleet", "default", "workload.web.budget.max_unavailable=1"),
        ("kubefleet", "default", "safeguards.check_apis=false"),
        ("default", "kubefleet", "workload.web={ clusters = 1, spread = { by = 'zone', max_skew = 2 } }"),
        ("default", "kubefleet", "workload.web.affinity.properties='available-cpu > 1'"),
        ("default", "karmada", "scheduler.karmada.failover=true"),
        ("default", "karmada", "event.e.controller=rollout"),
        ("default", "kubefleet", "controller.placement.workers=1"),
        ("karmada", "kubeadmiral", "workload.web.kubeadmiral.sticky=true"),
        ("karmada", "default", "workload.web.spread=rack"),
        ("karmada", "default", "timing.failover=1m"),
        ("kcp", "default", "workload.web.clusters=2"),
        ("kcp", "default", "cluster.a.taints=x:NoSchedule"),
        ("openmcp", "kcp", "cluster.a.kcp.evict_after=1m"),
    ];
    for (ignoring, using, setting) in cases {
        let warnings = |profile: &str| plan(STORY, &[&format!("scheduler.profile={profile}"), setting]).warnings;
        assert!(matches!(&warnings(ignoring)[..], [only] if only.message().contains(ignoring)), "{setting}");
        assert!(warnings(using).is_empty(), "{setting}");
    }
}

#[test]
fn a_slip_in_another_profiles_table_is_still_an_error() {
    let cases = [
        ("scheduler.karmada.failovr=true", "did you mean `failover`?"),
        ("workload.web.kubeadmiral.strategy=binpak", "did you mean `binpack`?"),
        ("workload.web.affinity.properties=cost", "is not a test"),
        ("workload.web.kcp.locations=a=b", "no locations to select from"),
        ("workload.web.spread={ by = 'cluster', max = 2 }", "write `clusters = N`"),
    ];
    for (setting, message) in cases {
        let error = try_plan(STORY, &[setting]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
