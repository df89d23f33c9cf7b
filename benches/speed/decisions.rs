//! One first placement, with a cluster's free capacity changed before each.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use fleetsim::internals::fleet::*;
use fleetsim::internals::profiles::registry;
use fleetsim::internals::random::{Stream, SubjectKey};
use fleetsim::internals::scenario::Scenario;
use fleetsim::internals::scheduler::Cycle;
use fleetsim::internals::world::Hub;

use crate::seconds;

const CALLS: usize = 1000;

/// Each with its workload's keys, and upstream's quoted microseconds at 100 and 1,000 clusters.
const CASES: [(&str, &str, Option<[f64; 2]>); 4] = [
    ("default", "replicas = 100", None),
    ("kubeadmiral", "replicas = 100", Some([1230.0, 14_100.0])),
    ("karmada", "replicas = 100", Some([1050.0, 11_900.0])),
    (
        "kubefleet",
        "clusters = 3, affinity = 'env=prod', prefer = { weight = 50, sort_by = 'available-cpu' }",
        Some([970.0, 10_400.0]),
    ),
];

fn microseconds(profile: &str, keys: &str, clusters: usize) -> f64 {
    let text = format!(
        "scheduler.profile = '{profile}'
        cluster = [{{ name = 'c', count = {clusters}, labels.env = 'prod', capacity = {{ cpu = 1000, memory = '4Ti', pods = 11000 }} }}]
        workload = [{{ name = 'default/web', resources = {{ cpu = '500m', memory = '1Gi' }}, {keys} }}]"
    );
    let plan = Scenario::parse(&text, Path::new("bench.toml"), registry()).unwrap().plan(None, &[]).unwrap();
    let (mut hub, mut scheduler, demand) = (Hub::new(&plan.catalog), plan.profile.scheduler(), &plan.demands[0].record);
    let mut random = Stream::new(0, "bench").open(SubjectKey::default(), 0);
    let mut refresh = |hub: &mut Hub, index: usize| {
        let mut target = Target {
            health: Health::Ready,
            heartbeat: Heartbeat::Beating { since: Time::LONG_AGO },
            ..plan.targets[index].record.clone()
        };
        let used = random.between(0, 900);
        target.report.used.add(&plan.catalog.demands[demand.id].request, used);
        // `default` goes by capacity and its own bindings, and not by reported use.
        target.report.capacity = target
            .report
            .capacity
            .with(&ResourceRequests::from_iter([(ResourceId::CPU, Amount::from_millis(1_000_000 - 100 * used))]));
        hub.put_target(target);
        hub.take_changes();
    };
    (0..clusters).for_each(|index| refresh(&mut hub, index));
    let mut random = Stream::new(0, "decision").open(SubjectKey::default(), 0);
    let calls = || {
        for call in 0..CALLS {
            refresh(&mut hub, call % clusters);
            let cycle = &mut Cycle {
                view: hub.records(),
                demand,
                now: Time::ZERO,
                random: &mut random,
                notes: &mut Notes::default(),
            };
            assert!(!black_box(scheduler.decide(cycle)).edits.is_empty());
        }
    };
    seconds(calls) * 1e6 / CALLS as f64
}

/// Microseconds of Karmada's own code at both sizes. Absent without Go.
fn karmada_in_go() -> Option<[f64; 2]> {
    let adapter = Path::new(env!("CARGO_MANIFEST_DIR")).join("adapters/karmada");
    let arguments = ["test", "-run", "^$", "-bench", "Decision", "-cpu", "1", "-benchtime", "2s"];
    let output =
        String::from_utf8(Command::new("go").args(arguments).current_dir(adapter).output().ok()?.stdout).ok()?;
    let lines = output.lines().filter(|line| line.starts_with("BenchmarkDecision/"));
    let micros = lines.filter_map(|line| Some(line.split_whitespace().nth(2)?.parse::<f64>().ok()? / 1000.0));
    micros.collect::<Vec<f64>>().try_into().ok()
}

pub fn report(unit: f64) {
    for (profile, keys, quoted) in CASES {
        let measured = (profile == "karmada").then(karmada_in_go).flatten();
        let source = if measured.is_some() { "measured" } else { "quoted" };
        for (size, clusters) in [100, 1000].into_iter().enumerate() {
            let ours = microseconds(profile, keys, clusters);
            let lead = measured.or(quoted).map_or(String::new(), |theirs| {
                format!(", {:.0}x upstream's {:.0} us ({source})", theirs[size] / ours, theirs[size])
            });
            println!("  {profile:11} {clusters:4} clusters: {ours:6.1} us, {:5.0} heap units{lead}", ours / 1e6 / unit);
        }
    }
}
