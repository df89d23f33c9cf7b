//! From what `kubectl get` prints about a hub to a scenario.

mod dump;
mod karmada;
mod kcp;
mod kube;
mod kubeadmiral;
mod kubefleet;
mod object;
mod openmcp;
mod sheet;
mod summary;
mod text;
mod validate;

use std::path::Path;

pub use dump::Dump;
pub use text::LARGEST_MIB;

use self::sheet::Sheet;
use crate::profiles::ProfileName;
use crate::scenario::{Diagnostic, Scenario};

pub struct Imported {
    pub toml: String,
    pub summary: Vec<String>,
}

type Reader = fn(&Dump, &mut Sheet);

/// Each with the end of its API groups.
const SYSTEMS: [(ProfileName, &str, Reader); 5] = [
    (ProfileName::KubeFleet, "kubernetes-fleet.io", kubefleet::read),
    (ProfileName::KubeAdmiral, "kubeadmiral.io", kubeadmiral::read),
    (ProfileName::Karmada, "karmada.io", karmada::read),
    (ProfileName::Kcp, "kcp.io", kcp::read),
    (ProfileName::OpenMcp, "openmcp.cloud", openmcp::read),
];

fn detect(dump: &Dump, wanted: Option<ProfileName>) -> Result<(ProfileName, Reader), Diagnostic> {
    let present =
        SYSTEMS.into_iter().filter(|(name, group, _)| wanted.is_none_or(|it| it == *name) && dump.has_group(group));
    match present.collect::<Vec<_>>()[..] {
        [(name, _, reader)] => Ok((name, reader)),
        [] => {
            let systems =
                wanted.map_or("KubeFleet, KubeAdmiral, Karmada, kcp or openMCP".to_owned(), |name| name.to_string());
            let kinds = Some(summary::counts(dump.kinds(|_| true))).filter(|kinds| !kinds.is_empty());
            Err(Diagnostic::new(format!("the dump has no objects of {systems}"))
                .help(kinds.map_or("it is empty".to_owned(), |it| format!("it has {it}"))))
        }
        ref several => {
            let names: Vec<String> = several.iter().map(|(name, ..)| name.to_string()).collect();
            Err(Diagnostic::new(format!("the dump has objects of {}", names.join(", ")))
                .help("choose one with --system"))
        }
    }
}

pub fn import(dump: &Dump, system: Option<ProfileName>) -> Result<Imported, Diagnostic> {
    let (profile, read) = detect(dump, system)?;
    let mut sheet = Sheet::new(profile);
    read(dump, &mut sheet);
    dump.taken().try_for_each(validate::validate)?;
    if sheet.has_no_targets() && (profile != ProfileName::OpenMcp || sheet.others.is_empty()) {
        return Err(Diagnostic::new(format!("the dump has {profile} objects, but no clusters or shards"))
            .help("add them to `kubectl get`"));
    }
    let (toml, summary) = sheet.finish(dump);
    // What an API server would have refused is refused here, and not at the first run.
    Scenario::parse(&toml, Path::new("the imported scenario"))?.plan(None, &[])?;
    Ok(Imported { toml, summary })
}
