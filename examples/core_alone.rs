//! One decision from each of three profiles, with no simulation: `cargo run --example core_alone`.

use fleetsim::{Core, Error, Scenario};

const FLEET: &str = r#"
    cluster = [{ name = "large", capacity = { cpu = 60 } }, { name = "small", capacity = { cpu = 30 } }]
    workload = [{ name = "web", replicas = 10, resources = { cpu = 1 } }]
"#;

fn main() -> Result<(), Error> {
    for profile in ["default", "karmada", "kubefleet"] {
        let core = Core::new(&Scenario::parse(FLEET)?.set("scheduler.profile", profile))?;
        println!("{profile}: {:?}", core.decide("web")?);
    }
    Ok(())
}
