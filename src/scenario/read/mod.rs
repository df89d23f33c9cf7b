//! From a document to a plan. Each file here reads one part of the format.

mod aim;
mod amounts;
mod chaos;
mod demands;
mod directory;
mod events;
mod expect;
mod ignored;
mod policy;
mod profiles;
mod settings;
mod sweep;
mod table;
mod targets;
mod terms;
mod variant;
mod waves;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use chaos::KEYS as CHAOS_KEYS;
pub use sweep::sweep;
pub use table::leaves;
pub use variant::{Variant, variants};

use self::amounts::Amounts;
use self::directory::Directory;
use self::table::Table;
use super::document::{ENTRY_LISTS, Node, Span};
use super::{Diagnostic, Plan, Result};
use crate::fleet::{Catalog, DemandId, DemandKind, Duration, Labels, Name, TargetId, TargetKind, Time};
use crate::profiles::ProfileChoice;
use crate::profiles::kcp::options::Location;

const TOP_LEVEL_KEYS: [&str; 13] = [
    "name",
    "description",
    "seed",
    "duration",
    "capacity_scale",
    "include",
    "scheduler",
    "safeguards",
    "timing",
    "checks",
    "expect",
    "sweep",
    "tolerance",
];

/// How long a run goes on after its last event, unless it says otherwise.
const TIME_TO_SETTLE: Duration = Duration::minutes(30);

/// What the readers of the separate parts share.
struct Context {
    profile: ProfileChoice,
    /// kcp's, each with its labels, in name order.
    locations: Option<Vec<(Labels, Location)>>,
    targets: Directory<TargetKind, TargetId>,
    demands: Directory<DemandKind, DemandId>,
    /// The targets that are not there at time 0.
    late_joiners: BTreeMap<TargetId, Name>,
    amounts: Amounts,
    timeline: Timeline,
    warnings: Vec<Diagnostic>,
}

impl Context {
    fn warn(&mut self, at: &Span, message: String) {
        self.warnings.push(Diagnostic::at(at, message).into_warning());
    }
}

/// Checks times against `duration`, or finds the last of them.
struct Timeline {
    fixed_end: Option<Time>,
    last: Time,
}

impl Timeline {
    fn admit(&mut self, at: Time, node: &Node) -> Result<Time> {
        self.extend_to(at);
        match self.fixed_end {
            Some(end) if at > end => Err(node
                .error(format!("this happens at {at}, after the run ends at {end}"))
                .help("move it earlier, or raise or remove `duration`")),
            _ if at > Time::ZERO + Duration::MAX => {
                Err(node.error(format!("this happens after the limit of {}", Duration::MAX)).help("move it earlier"))
            }
            _ => Ok(at),
        }
    }

    /// The table's `at`, which is 0 if absent.
    fn start_of(&mut self, table: &Table<'_>) -> Result<Time> {
        Ok(table.optional("at", |node| self.admit(table::time(node)?, node))?.unwrap_or_default())
    }

    fn extend_to(&mut self, at: Time) {
        self.last = self.last.max(at);
    }
}

pub fn plan(root: &Node, stem: &str, variant: Option<Name>) -> Result<Plan> {
    let root = Table::open(root, "a scenario", &[&TOP_LEVEL_KEYS, &ENTRY_LISTS])?;

    let profile = settings::profile(&root)?;
    let (target_groups, demand_groups) = (targets::groups(&root)?, demands::groups(&root)?);
    if target_groups.is_empty() && demand_groups.is_empty() {
        return Err(root.node.error("this scenario declares nothing").help("add a [[cluster]] and a [[workload]]"));
    }
    let mut context = Context {
        profile,
        locations: None,
        targets: Directory::new(&target_groups)?,
        demands: Directory::new(&demand_groups)?,
        late_joiners: BTreeMap::new(),
        amounts: Amounts::new(root.get("capacity_scale"))?,
        timeline: Timeline { fixed_end: root.optional("duration", table::time)?, last: Time::ZERO },
        warnings: Vec::new(),
    };
    profiles::settings(&root, &mut context)?;
    ignored::settings(&root, &demand_groups, &mut context);
    let mut catalog = Catalog::default();
    let purposes = demands::purposes(&root, &mut context)?;
    let mut targets = targets::read(&target_groups, &purposes, &mut context, &mut catalog)?;
    let (demands, spare_policy) = demands::read(&demand_groups, &purposes, &mut context, &mut catalog)?;
    targets::host_placed_requests(&mut targets, &demands);
    let on_demand = aim::OnDemand::new(&demands, &catalog, context.profile.name);
    let mut script = events::read(&root, &mut context, &on_demand, &targets)?;
    let chaos = chaos::read(&root, &mut context, &on_demand)?;
    let written = ["event", "chaos"].into_iter().flat_map(|list| root.get(list).map_or(&[][..], Node::items));
    let events: Vec<_> = written.zip(script.iter().chain(chaos.iter().map(|chaos| &chaos.event))).collect();
    aim::require_matchable_selectors(&events, &targets)?;
    script.sort_by_key(|event| event.at);
    let asserts = expect::asserts(&root, &mut context, &on_demand)?;
    let expect = root.optional("expect", |node| expect::read(node, &context, &on_demand))?.unwrap_or_default();
    catalog.resources = context.amounts.into_names();
    let deadlines = settings::deadlines(&root)?;
    let end = context.timeline.fixed_end.unwrap_or(context.timeline.last + TIME_TO_SETTLE);
    settings::require_few_resyncs(&root, &context.profile, end, demands.len())?;
    let profile = context.profile.build();
    Ok(Plan {
        name: root.optional("name", table::name)?.unwrap_or_else(|| stem.into()),
        description: root.optional("description", table::text)?,
        variant,
        seed: root.optional("seed", settings::seed)?.unwrap_or(0),
        end,
        control_plane: Arc::new(profile.control_plane()),
        profile,
        timing: context.profile.timing,
        deadlines,
        overtime: context.timeline.fixed_end.is_none().then_some(TIME_TO_SETTLE.max(deadlines.drain)),
        catalog: Arc::new(catalog),
        targets,
        demands,
        spare_policy,
        script,
        chaos,
        tolerance: root.optional("tolerance", settings::tolerance)?.unwrap_or_default(),
        expect,
        asserts,
        warnings: context.warnings,
    })
}
