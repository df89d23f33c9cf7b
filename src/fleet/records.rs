//! A set of records with its indexes. The hub keeps one, and so does each controller's cache.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Either;
use smallvec::SmallVec;

use super::change_log::{ChangeLog, Checksum};
use super::ranks::Ranks;
use super::tenancy::TenancyIndex;
use super::unfinished::UnfinishedReleases;
use super::{
    Binding, BindingId, ByTarget, Catalog, Change, Columns, Demand, DemandId, DemandKind, DemandSet, IdMap, Load, Name,
    Origin, Purpose, Replicas, ResourceRequests, SizeId, Sizes, Subject, Target, TargetId, TargetKind, visits,
};

#[derive(Clone, Debug, Default)]
struct TargetSlot {
    record: Option<Arc<Target>>,
    origin: Origin,
    /// Foreign load, plus what bindings and reservations hold.
    assigned: Load,
    demands: DemandSet,
}

#[derive(Clone, Debug, Default)]
struct DemandSlot {
    record: Option<Arc<Demand>>,
    /// Sorted by target, then id.
    bindings: ByTarget<Binding>,
    /// How many of them are unscheduled, and not yet being deleted.
    unscheduled: u32,
}

/// Room for some of a demand's replicas on a target.
#[derive(Clone, Copy, Debug)]
pub struct Reserved {
    pub demand: DemandId,
    pub target: TargetId,
    pub replicas: Replicas,
    pub sizes: Sizes,
}

impl Reserved {
    pub fn by(binding: &Binding) -> Self {
        Self { demand: binding.demand, target: binding.target, replicas: binding.room_held(), sizes: binding.sizes() }
    }

    pub fn given_back(self) -> Self {
        Self { replicas: -self.replicas, ..self }
    }
}

/// Differs between two sets of records unless they agree on a demand and all its bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlacementVersion {
    demand: Option<u32>,
    bindings: usize,
    checksum: Checksum,
}

impl std::fmt::Display for PlacementVersion {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}.{}.{}", self.demand.unwrap_or(0), self.bindings, self.checksum.ids, self.checksum.versions)
    }
}

#[derive(Clone, Debug)]
pub struct Records {
    catalog: Arc<Catalog>,
    targets: IdMap<TargetId, TargetSlot>,
    demands: IdMap<DemandId, DemandSlot>,
    /// The demands of that kind that have ever had a record.
    workloads: DemandSet,
    /// Apart from the slots, so that a search by name stays in the cache.
    names: IdMap<TargetId, Name>,
    by_name: Vec<TargetId>,
    ranks: Ranks,
    tenancy: TenancyIndex,
    unfinished: UnfinishedReleases,
    /// Reported capacity less what is assigned, dense so that a scan of the fleet stays in the cache.
    free: IdMap<TargetId, Columns>,
    replicas: IdMap<TargetId, Replicas>,
    /// Every change that a filter could notice, oldest first, so that cached verdicts can catch up.
    filter_changes: Vec<TargetId>,
    change_log: ChangeLog,
    binding_count: usize,
}

impl Records {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let mut records = Self {
            catalog: Arc::clone(&catalog),
            targets: IdMap::default(),
            demands: IdMap::with_capacity(catalog.demands.iter().len()),
            workloads: DemandSet::default(),
            names: IdMap::default(),
            by_name: Vec::new(),
            ranks: Ranks::default(),
            tenancy: TenancyIndex::default(),
            unfinished: UnfinishedReleases::default(),
            free: IdMap::default(),
            replicas: IdMap::default(),
            filter_changes: Vec::new(),
            change_log: ChangeLog::default(),
            binding_count: 0,
        };
        for (id, entry) in catalog.targets.iter() {
            records.register(id, &entry.name, entry.origin);
            records.targets[id].assigned = entry.foreign.clone();
        }
        records
    }

    /// Gives a name its slot. The slot outlives any record of that name.
    pub fn register(&mut self, id: TargetId, name: &Name, origin: Origin) {
        if self.names[id] == *name {
            return;
        }
        let Err(position) = self.position_of(name) else { return };
        (self.names[id], self.targets[id].origin) = (name.clone(), origin);
        self.by_name.insert(position, id);
        self.ranks.add(&self.by_name, position);
    }

    fn position_of(&self, name: &str) -> Result<usize, usize> {
        self.by_name.binary_search_by(|id| (*self.names[*id]).cmp(name))
    }

    pub fn target_id(&self, name: &str) -> Option<TargetId> {
        self.position_of(name).ok().map(|position| self.by_name[position])
    }

    /// Every target slot, with or without a record, in name order.
    pub fn target_ids(&self) -> &[TargetId] {
        &self.by_name
    }

    pub fn target_count(&self) -> usize {
        self.by_name.len()
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn target_name(&self, id: TargetId) -> &Name {
        &self.names[id]
    }

    pub fn demand_name(&self, id: DemandId) -> &Name {
        &self.catalog.demands[id].name
    }

    pub fn name(&self, subject: Subject) -> &Name {
        match subject {
            Subject::Target(id) => self.target_name(id),
            Subject::Demand(id) => self.demand_name(id),
        }
    }

    pub fn origin(&self, id: TargetId) -> Origin {
        self.targets[id].origin
    }

    /// Sorting by rank is sorting by name. It is no position, and can change when a target is added.
    pub fn rank(&self, id: TargetId) -> u32 {
        self.ranks.of(id)
    }

    pub fn demand_kind(&self, id: DemandId) -> DemandKind {
        self.catalog.demands[id].kind
    }

    fn newest_size(&self, id: DemandId) -> SizeId {
        let demand = (!self.catalog.sizes.is_empty()).then(|| self.demand(id)).flatten();
        demand.map_or(SizeId::DECLARED, |it| it.revision.size)
    }

    /// Of a replica of its newest revision.
    pub fn request(&self, id: DemandId) -> Cow<'_, ResourceRequests> {
        self.catalog.request(id, self.newest_size(id).into())
    }

    /// What a member truly reserves for that.
    pub fn request_on(&self, id: DemandId, target: TargetId) -> Cow<'_, ResourceRequests> {
        self.catalog.request_on(id, target, self.newest_size(id).into())
    }

    /// As an upstream's scheduler works it out.
    pub fn scheduler_request(&self, id: DemandId) -> Cow<'_, ResourceRequests> {
        let entry = &self.catalog.demands[id];
        self.catalog.sizes.over(entry.scheduler_request.as_deref().unwrap_or(&entry.request), self.newest_size(id))
    }

    /// How many of the demand's replicas fit beside all others, by the target's report. They fit both as they are now
    /// and at the newest revision. It is negative if the others alone take too much.
    pub fn room_for(&self, id: DemandId, target: &Target) -> Replicas {
        let (own, capacity, mut each) = (self.bindings_on(id, target.id), &target.report.capacity, self.request(id));
        if self.catalog.sizes.is_empty() {
            let held: Replicas = own.iter().map(Binding::room_held).sum();
            return capacity.room(self.assigned(target.id), &each) + held;
        }
        let mut others = self.assigned(target.id).clone();
        for binding in own {
            let held = self.catalog.request(id, binding.sizes());
            others.add(&held, -binding.room_held());
            each = Cow::Owned(each.most(&held));
        }
        capacity.room(&others, &each)
    }

    /// Whether the newest revision is larger than the binding's, and too large for its target.
    pub fn is_outgrown(&self, demand: &Demand, binding: &Binding) -> bool {
        let grows = || {
            let held = self.catalog.request(demand.id, binding.sizes());
            held.most(&self.request(demand.id)) != *held
        };
        let lacks_room = |target: &Arc<Target>| self.room_for(demand.id, target) < binding.share(demand);
        binding.revision.size != demand.revision.size && grows() && self.target(binding.target).is_some_and(lacks_room)
    }

    pub fn target(&self, id: TargetId) -> Option<&Arc<Target>> {
        self.targets[id].record.as_ref()
    }

    /// In name order.
    pub fn targets(&self) -> impl Iterator<Item = &Arc<Target>> {
        self.by_name.iter().inspect(|_| visits::add(1)).filter_map(|id| self.target(*id))
    }

    /// The clusters with a claim under that request's name, in name order.
    pub fn claimed_by(&self, request: DemandId) -> impl Iterator<Item = &Arc<Target>> {
        let mut ids: SmallVec<[TargetId; 2]> = self.tenancy.claimed_by(request).collect();
        ids.sort_unstable_by_key(|id| self.rank(*id));
        ids.into_iter().filter_map(|id| self.target(id))
    }

    /// The clusters of that purpose that are below its tenancy limit: the emptiest first, then by name.
    pub fn clusters_with_room(&self, purpose: &Purpose) -> impl Iterator<Item = &Arc<Target>> + use<'_> {
        let ids = self.tenancy.below(&purpose.name, purpose.tenancy.max_tenants());
        ids.inspect(|_| visits::add(1)).filter_map(|id| self.target(id))
    }

    pub fn is_tenancy_indexed(&self) -> bool {
        let mut fresh = TenancyIndex::default();
        self.targets().for_each(|it| fresh.replace(None, Some(it)));
        fresh == self.tenancy
    }

    /// In name order.
    pub fn clusters(&self) -> impl Iterator<Item = &Arc<Target>> {
        self.targets().filter(|target| target.kind == TargetKind::Cluster)
    }

    pub fn demand(&self, id: DemandId) -> Option<&Arc<Demand>> {
        self.demands[id].record.as_ref()
    }

    /// The demand, unless it is missing or being deleted.
    pub fn active_demand(&self, id: DemandId) -> Option<&Arc<Demand>> {
        self.demand(id).filter(|demand| !demand.is_deleting())
    }

    /// In name order.
    pub fn demands(&self) -> impl Iterator<Item = &Arc<Demand>> {
        self.demands.iter().inspect(|_| visits::add(1)).filter_map(|(_, slot)| slot.record.as_ref())
    }

    /// In name order.
    pub fn workloads(&self) -> impl Iterator<Item = &Arc<Demand>> {
        self.workloads.iter().filter_map(|id| self.demand(id))
    }

    /// All bindings under the demand's name, including deleting ones and those of earlier demands of that name.
    pub fn bindings(&self, id: DemandId) -> &ByTarget<Binding> {
        visits::add(self.binding_count_of(id));
        &self.demands[id].bindings
    }

    /// Whether any of its bindings is unscheduled, and not yet being deleted.
    pub fn has_unscheduled(&self, id: DemandId) -> bool {
        self.demands[id].unscheduled > 0
    }

    /// Those of its bindings for which [`Binding::awaits_scheduler`].
    pub fn awaiting_scheduler(&self, id: DemandId) -> impl Iterator<Item = &Binding> {
        let search = || self.bindings(id).iter().filter(|it| it.awaits_scheduler());
        let Some(log) = self.change_log.of_bindings(id) else { return Either::Left(search()) };
        let known = log.awaiting_scheduler.iter().filter_map(move |(target, it)| self.binding(id, *target, *it));
        debug_assert!(visits::uncounted(|| known.clone().eq(search())));
        Either::Right(known)
    }

    /// Whether a binding that serves the demand has an earlier revision.
    pub fn has_outdated(&self, id: DemandId) -> bool {
        self.unfinished.has_outdated(id)
    }

    /// The demands on the target that have, on any target, such a binding or a live one of another size than the newest.
    /// In name order.
    pub fn being_released_on(&self, id: TargetId) -> impl Iterator<Item = DemandId> {
        self.unfinished.among(&self.targets[id].demands)
    }

    pub fn binding_count_of(&self, id: DemandId) -> usize {
        self.demands[id].bindings.len()
    }

    #[inline]
    pub fn bindings_on(&self, demand: DemandId, target: TargetId) -> &[Binding] {
        self.demands[demand].bindings.on(target)
    }

    pub fn binding(&self, demand: DemandId, target: TargetId, id: BindingId) -> Option<&Binding> {
        self.bindings_on(demand, target).iter().find(|binding| binding.id == id)
    }

    /// The bindings that serve the demand now.
    pub fn placement<'a>(&'a self, demand: &'a Demand) -> impl Iterator<Item = &'a Binding> + Clone {
        self.bindings(demand.id).iter().filter(|binding| binding.serves(demand))
    }

    /// The demands with any binding on the target, in name order.
    pub fn demands_on(&self, id: TargetId) -> impl Iterator<Item = DemandId> + '_ {
        self.targets[id].demands.iter().inspect(|_| visits::add(1))
    }

    /// The live bindings on the target, in their demands' name order.
    pub fn live_bindings_on(&self, id: TargetId) -> impl Iterator<Item = &Binding> {
        self.demands_on(id).flat_map(move |demand| self.bindings_on(demand, id)).filter(|binding| binding.is_live())
    }

    pub fn binding_count(&self) -> usize {
        self.binding_count
    }

    /// Foreign load, plus the room that bindings and reservations hold.
    pub fn assigned(&self, id: TargetId) -> &Load {
        &self.targets[id].assigned
    }

    pub fn assigned_replicas(&self, id: TargetId) -> Replicas {
        self.replicas[id]
    }

    pub(super) fn filter_changes(&self) -> &[TargetId] {
        &self.filter_changes
    }

    pub(super) fn change_log(&self) -> &ChangeLog {
        &self.change_log
    }

    pub fn placement_version(&self, id: DemandId) -> PlacementVersion {
        let known = self.change_log.of_bindings(id).map(|it| it.checksum);
        debug_assert!(known.is_none_or(|it| it == Checksum::of(self.demands[id].bindings.iter())));
        PlacementVersion {
            demand: self.demand(id).map(|demand| demand.version.0),
            bindings: self.binding_count_of(id),
            checksum: known.unwrap_or_else(|| Checksum::of(self.bindings(id).iter())),
        }
    }

    /// Holds room for a decision that is not stored yet. A negative count gives it back.
    pub fn reserve(&mut self, Reserved { demand, target, replicas, sizes }: Reserved) {
        if replicas == 0 {
            return;
        }
        let (slot, each) = (&mut self.targets[target], self.catalog.request(demand, sizes));
        slot.assigned.add(&each, replicas);
        let is_overdrawn = |it: &Arc<Target>| it.report.capacity.exceeded(&slot.assigned, &each).is_some();
        if self.change_log.is_kept() && slot.record.as_ref().is_some_and(is_overdrawn) {
            self.change_log.note_target(target, self.by_name.len());
        }
        self.replicas[target] += replicas;
        self.count_free(target);
    }

    fn count_free(&mut self, id: TargetId) {
        let slot = &self.targets[id];
        if let Some(record) = &slot.record {
            self.free[id] = record.report.capacity.left(&slot.assigned);
        }
    }

    /// Its reported capacity less what is assigned, for each built-in resource.
    pub fn free(&self, id: TargetId) -> &Columns {
        &self.free[id]
    }

    /// Whether the target has that much of each built-in resource left, beside what is assigned.
    pub fn has_free(&self, id: TargetId, needed: &Columns) -> bool {
        self.free[id].iter().zip(needed).all(|(free, needed)| free >= needed)
    }

    /// Takes in a write, unless these records are already past it.
    pub fn apply(&mut self, change: &Change) {
        match change {
            Change::Target { old, new, gone } => {
                let known = self.target(new.id);
                if known.map_or(old.is_none(), |known| known.version < new.version) {
                    if *gone || known.is_none_or(|known| known.filters_differently(new)) {
                        self.filter_changes.push(new.id);
                        self.register(new.id, &new.name, new.origin);
                    }
                    let earlier = std::mem::replace(&mut self.targets[new.id].record, (!gone).then(|| Arc::clone(new)));
                    self.tenancy.replace(earlier.as_deref(), (!gone).then_some(new));
                    self.count_free(new.id);
                    self.change_log.note_target(new.id, self.by_name.len());
                }
            }
            Change::Demand { old, new, gone } => {
                if self.demand(new.id).map_or(old.is_none(), |known| known.version < new.version) {
                    let known = std::mem::replace(&mut self.demands[new.id].record, (!gone).then(|| Arc::clone(new)));
                    let bindings = &self.demands[new.id].bindings;
                    self.unfinished.replace_demand(known.as_deref(), (!gone).then_some(new), bindings);
                    if known.is_none() && new.kind() == DemandKind::Workload {
                        self.workloads.insert(new.id);
                    }
                }
            }
            Change::Binding { old, new, gone } => self.apply_binding(old.is_none(), new, *gone),
        }
    }

    fn apply_binding(&mut self, created: bool, new: &Binding, gone: bool) {
        let DemandSlot { record, bindings, unscheduled } = &mut self.demands[new.demand];
        let after = Reserved { replicas: if gone { 0 } else { new.room_held() }, ..Reserved::by(new) };
        let on_target = bindings.on(new.target);
        let index = on_target.iter().take_while(|it| it.id < new.id).count();
        let known = on_target.get(index).filter(|it| it.id == new.id);
        if known.map_or(!created, |known| known.version >= new.version) {
            return;
        }
        let waits = |binding: &Binding| u32::from(binding.is_unscheduled() && !binding.is_deleting());
        let kept = (!gone || known.is_none()).then_some(new);
        *unscheduled = *unscheduled - known.map_or(0, waits) + kept.map_or(0, waits);
        self.unfinished.replace_binding(record.as_deref(), known, kept);
        self.change_log.note_binding(bindings, known, kept, self.by_name.len());
        let before = match known {
            Some(_) if gone => {
                let before = Reserved::by(&bindings.remove(new.target, index));
                self.binding_count -= 1;
                if self.bindings_on(new.demand, new.target).is_empty() {
                    self.targets[new.target].demands.remove(new.demand);
                }
                before
            }
            Some(_) => Reserved::by(&std::mem::replace(&mut bindings.on_mut(new.target)[index], *new)),
            None => {
                bindings.insert(index, *new);
                self.binding_count += 1;
                self.targets[new.target].demands.insert(new.demand);
                return self.reserve(Reserved::by(new));
            }
        };
        if before.sizes == after.sizes {
            return self.reserve(Reserved { replicas: after.replicas - before.replicas, ..after });
        }
        self.reserve(before.given_back());
        self.reserve(after);
    }
}

/// For the tests of the invariants.
#[cfg(test)]
impl Records {
    pub fn damage_free(&mut self, id: TargetId) {
        self.free[id][0] -= 1;
    }

    pub fn damage_count(&mut self) {
        self.binding_count += 1;
    }

    pub fn damage_index(&mut self, id: TargetId) {
        self.targets[id].demands = DemandSet::default();
    }

    pub fn damage_order(&mut self, id: DemandId) {
        let bindings = &mut self.demands[id].bindings;
        let first = bindings.iter().next().unwrap().target;
        bindings.on_mut(first)[0].target = TargetId(u32::MAX);
    }
}
