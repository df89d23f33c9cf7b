//! The sub-tables for what only one upstream has, such as `[scheduler.karmada]` or a workload's `kubeadmiral`.

mod karmada;
mod kcp;
mod kubeadmiral;
mod kubefleet;
mod openmcp;

use super::table::Table;
use super::{Context, ignored};
use crate::fleet::{ProfileData, Target};
use crate::profiles::ProfileName::{self, Karmada, Kcp, KubeAdmiral, KubeFleet, OpenMcp};
use crate::scenario::document::Node;
use crate::scenario::{PolicyEdit, Result};

pub const UPSTREAMS: [&str; 5] = ["kubeadmiral", "kubefleet", "karmada", "kcp", "openmcp"];

type Reader<T> = fn(&Node, &mut Context, &mut T) -> Result<()>;

/// Every sub-table is checked, so that a slip shows under any profile. Only the chosen profile's takes effect.
fn read<T: Clone>(
    node: &Node,
    readers: &[(ProfileName, Reader<T>)],
    context: &mut Context,
    into: &mut T,
) -> Result<()> {
    for (name, reader) in readers {
        let key = name.to_string();
        let Some(own) = node.get(&key) else { continue };
        if *name == context.profile.name {
            reader(own, context, into)?;
        } else {
            let earlier = context.warnings.len();
            reader(own, context, &mut into.clone())?;
            context.warnings.truncate(earlier);
            ignored::keys(node, &[&key], context);
        }
    }
    Ok(())
}

pub fn settings(root: &Table<'_>, context: &mut Context) -> Result<()> {
    let mut profile = context.profile.clone();
    if let Some(node) = root.get("scheduler") {
        let readers: [(ProfileName, Reader<_>); 5] = [
            (KubeAdmiral, kubeadmiral::settings),
            (KubeFleet, kubefleet::settings),
            (Karmada, karmada::settings),
            (Kcp, kcp::settings),
            (OpenMcp, openmcp::settings),
        ];
        read(node, &readers, context, &mut profile)?;
    }
    if root.get("timing").is_some_and(|timing| timing.get("failover").is_some()) {
        profile.karmada.taint_after = profile.timing.failover;
    }
    context.profile = profile;
    Ok(())
}

pub fn workload(table: &Table<'_>, context: &mut Context, edit: &mut PolicyEdit) -> Result<()> {
    let readers: [(ProfileName, Reader<_>); 4] = [
        (KubeAdmiral, kubeadmiral::workload),
        (KubeFleet, kubefleet::workload),
        (Karmada, karmada::workload),
        (Kcp, kcp::workload),
    ];
    read(table.node, &readers, context, edit)
}

/// What a workload has if it says nothing of its own.
pub fn workload_defaults(context: &Context) -> ProfileData {
    if context.profile.name == Kcp { kcp::anywhere(context) } else { ProfileData::default() }
}

pub fn cluster(table: &Table<'_>, context: &mut Context, record: &mut Target) -> Result<()> {
    let readers: [(ProfileName, Reader<_>); 5] = [
        (KubeAdmiral, kubeadmiral::cluster),
        (KubeFleet, kubefleet::cluster),
        (Karmada, karmada::cluster),
        (Kcp, kcp::cluster),
        (OpenMcp, openmcp::cluster),
    ];
    read(table.node, &readers, context, record)
}

pub fn purpose(table: &Table<'_>, context: &mut Context) -> Result<ProfileData> {
    let mut own = ProfileData::default();
    read(table.node, &[(OpenMcp, openmcp::purpose)], context, &mut own).map(|()| own)
}
