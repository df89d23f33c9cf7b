//! Your own scheduler, tested against a story: `cargo run --example own_scheduler`, or `cargo test --examples`.

use fleetsim::{Assignment, Cycle, Error, Scenario, Scheduler};

/// Deals the replicas round the ready clusters. It forgets that one may be terminating.
struct RoundRobin;

impl Scheduler for RoundRobin {
    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Assignment {
        let clusters: Vec<_> = cycle.targets().filter(|cluster| cluster.is_ready() && cluster.matches()).collect();
        let (mut assignment, count) = (Assignment::new(), clusters.len() as i64);
        for (cluster, position) in clusters.iter().zip(0..) {
            assignment.set(cluster.name(), (cycle.demand().replicas() + count - 1 - position) / count);
        }
        assignment
    }
}

/// The scenario's own profile, but with never more than five replicas on a cluster.
struct AtMostFive;

impl Scheduler for AtMostFive {
    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Assignment {
        let mut assignment = cycle.built_in();
        for (cluster, replicas) in assignment.clone().iter() {
            assignment.set(cluster, replicas.min(5));
        }
        assignment
    }
}

fn story() -> Result<Scenario, Error> {
    Ok(Scenario::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/terminating-cluster.toml"))?.variant("capped"))
}

fn main() -> Result<(), Error> {
    println!("{}\n{}", story()?.run_with(|| RoundRobin)?, story()?.run_with(|| AtMostFive)?);
    Ok(())
}

#[test]
fn round_robin_strands_replicas_on_a_terminating_cluster() -> Result<(), Error> {
    let run = story()?.run_with(|| RoundRobin)?;
    assert!(run.findings().any(|it| (it.kind(), it.cause()) == ("failed_scale_up", "terminating_cluster")), "{run}");
    Ok(())
}

#[test]
fn a_cap_leaves_the_scale_up_short() -> Result<(), Error> {
    let run = story()?.run_with(|| AtMostFive)?;
    assert_eq!(run.running("web").collect::<Vec<_>>(), [("eu-1", 5), ("eu-2", 5), ("eu-3", 3)]);
    Ok(())
}
