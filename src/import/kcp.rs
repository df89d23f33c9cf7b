//! kcp: shards and workspaces.

use std::collections::BTreeMap;

use serde_json::json;

use super::dump::Dump;
use super::kube;
use super::object::Fields;
use super::sheet::{Sheet, Target};
use super::summary::Heading;
use crate::profiles::kcp::hashes::shard_hash;

const GROUP: &str = "kcp.io";
const KNOWN: [&str; 3] = ["location.selector", "cluster", "URL"];

pub fn read(dump: &Dump, sheet: &mut Sheet) {
    for shard in dump.take(GROUP, &["Shard"]) {
        // The annotation counts whatever its value.
        let cordoned = !shard.annotation("experimental.core.kcp.io/unschedulable").is_null();
        sheet.targets.insert(shard.name.clone(), Target::of(shard, json!({ "cordoned": cordoned.then_some(true) })));
    }
    sheet.summary.note(Heading::Assumed, "every shard is up and has room, which a dump does not show", "");
    let by_hash: BTreeMap<String, String> = sheet.targets.keys().map(|name| (shard_hash(name), name.clone())).collect();
    let workspaces = dump.take(GROUP, &["Workspace"]);
    let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
    workspaces.iter().for_each(|workspace| *namesakes.entry(&workspace.name).or_default() += 1);
    for workspace in workspaces {
        let parent = workspace.annotation("kcp.io/cluster").text();
        let name = if namesakes.get(&*workspace.name) > Some(&1) {
            format!("{parent}:{}", workspace.name)
        } else {
            workspace.name.clone()
        };
        if workspace.is_deleting() || !workspace.at("spec.mount").is_null() {
            sheet.summary.note(Heading::Skipped, "a workspace that is mounted or being deleted", &name);
            continue;
        }
        sheet.summary.note_other_fields(workspace, "spec", &KNOWN);
        let [named, hash] = ["core.kcp.io/shard", "internal.tenancy.kcp.io/shard"]
            .map(|key| Some(workspace.annotation(key).text()).filter(|it| !it.is_empty()));
        let shard =
            named.or(hash.map(|hash| by_hash.get(&hash).cloned().unwrap_or_else(|| format!("shard-with-hash-{hash}"))));
        let keys = json!({ "name": name, "selector": kube::selector(workspace.at("spec.location.selector")), "placed": shard.map(|it| sheet.mention(it)) });
        sheet.others.push(("workspace", keys));
    }
}
