//! What an `[[already_so]]` excuses, and what it does not.

use crate::support::{findings, passes, run};

const SHORT: &str = r#"workload = [{ name = "w", replicas = 10, resources = { cpu = 1 }, placed = { a = 8 } }]
    cluster = [{ name = "a", capacity = { cpu = 8 } }]
    already_so = [{ kind = "failed_scale_up", cause = "no_capacity", subject = "w", replicas = 2 }]
"#;

#[test]
fn a_fault_at_time_zero_does_not_waive_a_floor() {
    let story = format!("{SHORT}expect = {{ ignore_unavoidable = true, min_running.w = 6 }}\n");
    passes(&story);
    assert!(!run(&format!("{story}event = [{{ at = '0s', action = 'crash', cluster = 'a' }}]"), &[]).passed);
}

#[test]
fn an_entry_covers_missing_replicas_of_either_kind() {
    passes(&SHORT.replace("failed_scale_up", "lost_replicas"));
}

#[test]
fn what_passed_by_itself_is_new_if_it_lasts() {
    assert!(!run(&SHORT.replace("replicas = 2 }", "replicas = 2, ends = true }"), &[]).passed);
}

#[test]
fn a_new_shortfall_is_not_taken_for_the_old_one() {
    let more = "event = [{ at = '5m', action = 'scale', workload = 'w', replicas = 12 }]";
    assert!(!run(&format!("{SHORT}{more}"), &[]).passed);
}

#[test]
fn a_crash_is_the_cause_of_what_it_stops_and_not_of_what_never_ran() {
    let story = r#"
        cluster = [{ name = "a" }]
        workload = [{ name = "web", mode = "duplicate", clusters = 2, placed = { a = 1 } }]
        event = [{ at = "2m", action = "crash", cluster = "a" }]
    "#;
    let mut found = findings(&run(story, &[]));
    found.sort();
    assert_eq!(found, ["failed_scale_up:no_eligible_target", "lost_replicas:unreachable"]);
}
