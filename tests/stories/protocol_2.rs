//! Protocol 2, with closures in place of programs.

use std::sync::{Arc, Mutex};

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::protocol::{Peer, Program, RunFacts};
use fleetsim::internals::results::RunResult;
use serde_json::{Value, json};

use crate::support::{findings, plan};

const FLEET: &str = r#"
duration = "20m"
cluster = [{ name = "a", capacity = { cpu = 8 } }, { name = "b" }]
workload = [{ name = "web", replicas = 2, resources = { cpu = 1 } }]
"#;

struct Scripted<F> {
    greeting: Value,
    answer: F,
    log: Arc<Mutex<Vec<Value>>>,
}

impl<F: FnMut(&Value) -> Value + Send> Peer for Scripted<F> {
    fn ask(&mut self, line: String) -> Result<String, String> {
        let request: Value = serde_json::from_str(&line).unwrap();
        if request["type"] == "hello" {
            return Ok(self.greeting.to_string());
        }
        let mut answer = (self.answer)(&request);
        answer["id"] = request["id"].clone();
        self.log.lock().unwrap().push(request);
        Ok(answer.to_string())
    }

    fn failure_report(&mut self, why: &str) -> String {
        why.to_owned()
    }
}

struct Played {
    result: Result<RunResult, String>,
    requests: Vec<Value>,
}

impl Played {
    fn run(&self) -> &RunResult {
        self.result.as_ref().unwrap()
    }

    fn running(&self) -> Value {
        json!(self.run().end.running)["web"].clone()
    }

    /// Each with the time at which it was sent.
    fn events(&self, kind: &str) -> Vec<(i64, &Value)> {
        self.requests.iter().flat_map(|it| events(it, kind).map(|event| (now(it), event))).collect()
    }

    fn write_results(&self) -> Vec<&str> {
        self.events("written").iter().map(|(_, it)| it["result"].as_str().unwrap()).collect()
    }
}

fn play(greeting: Value, more: &str, answer: impl FnMut(&Value) -> Value + Clone + Send + Sync + 'static) -> Played {
    let (plan, log) = (plan(&format!("{FLEET}{more}"), &[]), Arc::new(Mutex::new(Vec::new())));
    let shared = Arc::clone(&log);
    let program = Program::over(move || {
        Ok(Box::new(Scripted { greeting: greeting.clone(), answer: answer.clone(), log: Arc::clone(&shared) }))
    });
    let (own_keys, conventions) = (plan.profile.own_keys(), plan.control_plane.conventions);
    let facts = RunFacts { seed: 7, profile: plan.profile_name, own_keys, conventions };
    let result = program.with_scheduler(&|| plan.profile.scheduler(), &facts, |scheduler| {
        RunConfig::new(&plan).with_scheduler(scheduler).run().unwrap()
    });
    Played { result, requests: log.lock().unwrap().clone() }
}

fn controller() -> Value {
    json!({ "protocol": 2, "mode": "controller", "handles": ["workload"] })
}

fn decider() -> Value {
    json!({ "protocol": 2, "mode": "decide", "handles": ["workload"] })
}

fn now(request: &Value) -> i64 {
    request["now_ms"].as_i64().unwrap()
}

fn events<'a>(request: &'a Value, kind: &str) -> impl Iterator<Item = &'a Value> {
    request["events"].as_array().unwrap().iter().filter(move |it| it["type"] == kind)
}

fn write(assign: Value) -> Value {
    json!({ "writes": [{ "id": 1, "demand": "web", "assign": assign }] })
}

/// Puts all on `a` whenever it sees another count. It tries a failed write again after `retry_ms`, if there is one.
fn follower(retry_ms: Option<i64>) -> impl FnMut(&Value) -> Value + Clone {
    let (mut wanted, mut timer) = (Value::Null, None);
    move |request| {
        if request["reset"] == true {
            (wanted, timer) = (Value::Null, None);
        }
        if events(request, "written").any(|it| it["result"] != "stored") {
            timer = retry_ms.map(|wait| now(request) + wait);
        }
        let seen = events(request, "demand").last().map(|it| it["demand"]["replicas"].clone());
        let is_new = seen.is_some_and(|seen| std::mem::replace(&mut wanted, seen.clone()) != seen);
        let is_due = timer.take_if(|at| *at <= now(request)).is_some();
        if is_new || is_due { write(json!({ "a": wanted })) } else { json!({ "next_ms": timer }) }
    }
}

const SCALE: &str = r#"{ at = "5m", action = "scale", workload = "web", replicas = 5 }"#;

#[test]
fn a_controller_follows_its_watch_and_sees_its_own_write_late() {
    let played = play(controller(), &format!("event = [{SCALE}]"), follower(None));
    assert!(played.run().passed);
    assert_eq!((played.running(), played.write_results()), (json!({ "a": 5 }), vec!["stored"; 2]));
    let shows_five = |(_, it): &&(i64, &Value)| it["demand"]["bindings"][0]["replicas"] == 5;
    assert!(played.events("written")[1].0 < played.events("demand").iter().find(shows_five).unwrap().0);
}

#[test]
fn nothing_wakes_a_controller_but_itself() {
    let once = |request: &Value| if request["reset"] == true { write(json!({ "a": 2 })) } else { json!({}) };
    let played = play(controller(), &format!("event = [{SCALE}]"), once);
    assert_eq!(findings(played.run()), ["failed_scale_up:never_woken!"]);
}

#[test]
fn a_failed_write_is_retried_only_on_the_controllers_timer() {
    let story = format!("event = [{{ at = '4m', action = 'api_errors', rate = 1.0, for = '90s' }}, {SCALE}]");
    let forgetful = play(controller(), &story, follower(None));
    assert_eq!((forgetful.running(), forgetful.write_results()), (json!({ "a": 2 }), vec!["stored", "api_error"]));
    assert!(!forgetful.run().passed);
    let patient = play(controller(), &story, follower(Some(20_000)));
    assert_eq!(patient.write_results(), ["stored", "api_error", "api_error", "stored"]);
    assert_eq!(patient.running(), json!({ "a": 5 }));
}

#[test]
fn a_write_with_an_old_version_conflicts_and_one_without_does_not() {
    let twice = |with_version: bool| {
        move |request: &Value| {
            let Some(first) = events(request, "demand").next().filter(|_| request["reset"] == true) else {
                return json!({});
            };
            let version = with_version.then_some(&first["demand"]["version"]);
            let on =
                |id: u64, name: &str| json!({ "id": id, "demand": "web", "version": version, "assign": { name: 2 } });
            json!({ "writes": [on(1, "a"), on(2, "b")] })
        }
    };
    let (checked, blind) = (play(controller(), "", twice(true)), play(controller(), "", twice(false)));
    assert_eq!((checked.running(), checked.write_results()), (json!({ "a": 2 }), vec!["stored", "conflict"]));
    assert_eq!((blind.running(), blind.write_results()), (json!({ "b": 2 }), vec!["stored", "stored"]));
}

#[test]
fn a_write_to_a_deleted_demand_is_not_found_and_its_copies_go() {
    let story = "event = [{ at = '5m', action = 'delete', workload = 'web' }]";
    let late = |request: &Value| match request["reset"] == true || events(request, "demand_gone").count() > 0 {
        true => write(json!({ "a": 2 })),
        false => json!({}),
    };
    let played = play(controller(), story, late);
    assert_eq!((played.running(), played.write_results()), (Value::Null, vec!["stored", "not_found"]));
    assert!(played.run().passed);
}

#[test]
fn a_restart_resets_the_controller_and_the_hub_keeps_its_memo() {
    let story = "event = [{ at = '5m', action = 'restart', controller = 'scheduler', for = '1m' }]";
    let played = play(controller(), story, |request| match now(request) == 0 && request["reset"] == true {
        true => {
            json!({ "writes": [{ "id": 1, "demand": "web", "assign": { "a": 2 }, "memo": "kept" }], "next_ms": 330_000 })
        }
        false => json!({ "next_ms": (now(request) < 330_000).then_some(330_000) }),
    });
    let later: Vec<_> = played.requests.iter().filter(|it| now(it) >= 300_000).collect();
    let first = later[0];
    assert_eq!((now(first), &first["reset"], &first["id"]), (360_000, &json!(true), &json!(1)));
    assert_eq!(events(first, "target").count(), 2);
    assert_eq!(events(first, "demand").next().unwrap()["demand"]["memo"], "kept");
}

#[test]
fn lag_delays_the_watch() {
    let story = format!("event = [{{ at = '4m', action = 'lag', delay = '20s', for = '5m' }}, {SCALE}]");
    let played = play(controller(), &story, follower(None));
    let seen = played.events("demand").iter().find(|(_, it)| it["demand"]["replicas"] == 5).unwrap().0;
    assert!((320_000..321_000).contains(&seen), "{seen}");
}

#[test]
fn a_controller_that_runs_ahead_gets_the_run_of_one_that_tells_its_timer() {
    const AT: i64 = 123_456;
    let story = "event = [{ at = '1m', action = 'cordon', cluster = 'b' }]";
    let mut is_done = false;
    let tells = play(controller(), story, move |request| match now(request) {
        ..AT => json!({ "next_ms": AT }),
        _ if std::mem::replace(&mut is_done, true) => json!({}),
        _ => write(json!({ "a": 2 })),
    });
    let ahead = play(running_ahead(), story, move |request| {
        if request["until_ms"].as_i64().unwrap() < AT || std::mem::replace(&mut is_done, true) {
            return json!({});
        }
        json!({ "at_ms": AT, "writes": write(json!({ "a": 2 }))["writes"] })
    });
    assert_eq!((ahead.running(), &ahead.run().digest), (json!({ "a": 2 }), &tells.run().digest));
    for pair in ahead.requests.windows(2).filter(|pair| pair[0]["until_ms"].as_i64().unwrap() < AT) {
        assert!(pair[0]["until_ms"].as_i64().unwrap() <= now(&pair[1]), "{pair:?}");
    }
}

#[test]
fn nonsense_from_a_controller_ends_the_run_with_its_cause() {
    for (answer, cause) in [
        (json!({ "at_ms": 5 }), "`at_ms` is 5"),
        (json!({ "next_ms": 0 }), "`next_ms` is 0"),
        (json!({ "cycles": [{ "demand": "other" }] }), "never shown"),
        (write(json!({ "nowhere": 1 })), "never was a cluster"),
        (write(json!({ "a": -1 })), "a count goes from 0"),
        (json!({ "assign": {} }), "assign"),
        (json!({ "writes": [{ "id": 1, "demand": "web", "acknowledge": ["nope"] }] }), "acknowledged `nope`"),
    ] {
        let error = play(controller(), "", move |_| answer.clone()).result.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_greeting_that_contradicts_itself_is_refused() {
    for (greeting, cause) in [
        (json!({ "protocol": 2, "handles": [] }), "needs a `mode`"),
        (json!({ "protocol": 1, "mode": "decide", "handles": [] }), "needs protocol 2"),
        (json!({ "protocol": 3, "handles": [] }), "speaks 1 and 2"),
        (json!({ "protocol": 2, "mode": "controller", "handles": ["request"] }), "cannot handle requests"),
        (json!({ "protocol": 2, "mode": "decide", "handles": [], "runs_ahead": true }), "only for a controller"),
    ] {
        let error = play(greeting, "", |_| json!({})).result.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_error_is_an_outcome_and_is_retried_with_back_off() {
    let played = play(decider(), "", |request| match request["id"].as_i64().unwrap() {
        ..4 => json!({ "error": "not yet" }),
        _ => json!({ "assign": { "a": 2 } }),
    });
    let times: Vec<_> = played.requests.iter().map(now).collect();
    assert!(times[2] - times[1] > times[1] - times[0] && times[3] - times[2] > times[2] - times[1], "{times:?}");
    assert_eq!(played.running(), json!({ "a": 2 }));
}

#[test]
fn protocol_2_tells_what_protocol_1_leaves_out() {
    let story = r#"
        scheduler = { profile = "karmada", karmada.failover = true }
        event = [
            { at = "2m", action = "scale", workload = "web", replicas = 10 },
            { at = "5m", action = "rebalance", workload = "web" },
            { at = "8m", action = "evict", workload = "web", cluster = "a" },
        ]
    "#;
    let all_on_a = |request: &Value| json!({ "assign": { "a": request["demand"]["replicas"] } });
    let second = json!(play(decider(), story, all_on_a).requests).to_string();
    let first = json!(play(json!({ "protocol": 1, "handles": ["workload"] }), story, all_on_a).requests).to_string();
    for fact in [
        r#""profile":"karmada","own_keys":{"failover":true"#,
        r#""strategy":"dynamic_weight""#,
        r#""rebalances":1"#,
        r#""phase":"unscheduled""#,
        r#""pending":{"cpu":2000"#,
    ] {
        assert!(second.contains(fact) && !first.contains(fact), "{fact}");
    }
}

fn running_ahead() -> Value {
    json!({ "protocol": 2, "mode": "controller", "handles": ["workload"], "runs_ahead": true })
}

#[test]
fn a_controller_that_stops_early_with_nothing_to_report_is_refused() {
    let error = play(running_ahead(), "", |request| json!({ "at_ms": now(request) })).result.unwrap_err();
    assert!(error.contains("no cycle and no write"), "{error}");
}

#[test]
fn a_controller_that_spins_during_a_fault_fails_even_if_the_unavoidable_is_ignored() {
    let story = "event = [{ at = '0s', action = 'lag', delay = '1s' }]\nexpect.ignore_unavoidable = true";
    let spins = |request: &Value| json!({ "at_ms": now(request), "cycles": [{ "demand": "web" }] });
    assert!(!play(running_ahead(), story, spins).run().passed);
}

#[test]
fn protocol_1_has_none_of_the_new_fields() {
    let old = json!({ "protocol": 1, "handles": ["workload"] });
    let error = play(old, "", |_| json!({ "error": "no" })).result.unwrap_err();
    assert!(error.contains("need protocol 2"), "{error}");
}
