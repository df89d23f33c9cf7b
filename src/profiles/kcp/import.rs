//! kcp: shards and workspaces.

use std::collections::BTreeMap;

use serde_json::json;

use super::hashes::shard_hash;
use crate::fleet::TargetKind;
use crate::import::{Dump, DumpRules, Entry, Fields, Heading, Importer, ScenarioBuilder, Source, Target, kube};

const GROUP: &str = "kcp.io";
const KNOWN: [&str; 4] = ["location.selector", "type", "cluster", "URL"];

pub const IMPORTER: Importer = Importer {
    rank: 4,
    target_kind: TargetKind::Shard,
    // A workspace is named within its parent.
    dump: DumpRules { scope_annotation: Some("kcp.io/cluster"), ..DumpRules::NONE },
    ..Importer::new("kcp", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    for shard in dump.take(GROUP, &["Shard"]) {
        // The annotation counts whatever its value.
        let cordoned = !shard.annotation("experimental.core.kcp.io/unschedulable").is_null();
        builder.targets.insert(
            shard.name.clone(),
            Target::of(
                shard,
                &[("name", "metadata.name"), ("labels", "metadata.labels")],
                json!({ "cordoned": cordoned.then_some(true) }),
            ),
        );
    }
    builder.summary.note(Heading::Assumed, "every shard is up and has room, which a dump does not show", "");
    let by_hash: BTreeMap<String, String> =
        builder.targets.keys().map(|name| (shard_hash(name), name.clone())).collect();
    let workspaces = dump.take(GROUP, &["Workspace"]);
    let mut name_counts: BTreeMap<&str, usize> = BTreeMap::new();
    workspaces.iter().for_each(|workspace| *name_counts.entry(&workspace.name).or_default() += 1);
    for workspace in workspaces {
        let parent = workspace.annotation("kcp.io/cluster").text();
        let name = if name_counts.get(&*workspace.name) > Some(&1) {
            format!("{parent}:{}", workspace.name)
        } else {
            workspace.name.clone()
        };
        if workspace.is_deleting() || !workspace.at("spec.mount").is_null() {
            builder.summary.note(Heading::Skipped, "a workspace that is mounted or being deleted", &name);
            continue;
        }
        builder.summary.note_other_fields(workspace, "spec", &KNOWN);
        let [named, hash] = ["core.kcp.io/shard", "internal.tenancy.kcp.io/shard"]
            .map(|key| Some(workspace.annotation(key).text()).filter(|it| !it.is_empty()));
        let shard =
            named.or(hash.map(|hash| by_hash.get(&hash).cloned().unwrap_or_else(|| format!("shard-with-hash-{hash}"))));
        let is_on_hub = shard.is_some() || workspace.is_stored();
        let source = Some(Source::new(workspace, &[("name", "metadata.name"), ("selector", "spec.location.selector")]));
        let keys = json!({ "name": name, "selector": kube::selector(workspace.at("spec.location.selector")), "placed": shard.map(|it| builder.mention(it)) });
        builder.others.push(Entry { list: "workspace", keys, is_on_hub, source });
    }
}
