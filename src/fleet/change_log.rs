//! Where things have changed, kept only for the sake of wide demands: those with many bindings.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Binding, BindingId, ByTarget, DemandId, TargetId};

/// With fewer bindings or copies, looking at all is as quick. It is lower in tests, so that small stories check this too.
pub const WIDE: usize = if cfg!(debug_assertions) { 3 } else { 12 };

/// Sums over a demand's bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum {
    pub ids: u64,
    pub versions: u64,
}

impl Checksum {
    pub fn of<'a>(bindings: impl IntoIterator<Item = &'a Binding>) -> Self {
        bindings.into_iter().fold(Self::default(), |sum, it| Self {
            ids: sum.ids + u64::from(it.id.0),
            versions: sum.versions + u64::from(it.version.0),
        })
    }
}

/// The latest targets on which something has changed, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Tail {
    dropped: usize,
    targets: Vec<TargetId>,
}

impl Tail {
    /// How many changes there have ever been.
    pub fn end(&self) -> usize {
        self.dropped + self.targets.len()
    }

    /// Absent if it no longer goes back to that earlier end.
    pub fn since(&self, end: usize) -> Option<&[TargetId]> {
        self.targets.get(end.checked_sub(self.dropped)?..)
    }

    /// After more changes than the fleet has targets, a reader may as well look at all.
    pub fn push(&mut self, id: TargetId, fleet_size: usize) {
        if self.targets.len() >= 2 * fleet_size {
            self.targets.drain(..fleet_size);
            self.dropped += fleet_size;
        }
        self.targets.push(id);
    }
}

#[derive(Clone, Debug, Default)]
pub struct BindingLog {
    /// The target of each binding that was written.
    pub targets: Tail,
    pub checksum: Checksum,
    /// Those for which [`Binding::awaits_scheduler`].
    pub awaiting_scheduler: BTreeSet<(TargetId, BindingId)>,
}

impl BindingLog {
    fn new(all: &ByTarget<Binding>) -> Self {
        let mut log = Self { checksum: Checksum::of(all.iter()), ..Self::default() };
        all.iter().for_each(|binding| log.replace(None, Some(binding)));
        log
    }

    fn replace(&mut self, old: Option<&Binding>, new: Option<&Binding>) {
        let [old, new] = [old, new].map(|it| it.filter(|it| it.awaits_scheduler()).map(|it| (it.target, it.id)));
        old.iter().for_each(|key| _ = self.awaiting_scheduler.remove(key));
        self.awaiting_scheduler.extend(new);
    }
}

/// A demand that has once been wide stays in it.
#[derive(Clone, Debug, Default)]
pub struct ChangeLog {
    bindings: FxHashMap<DemandId, BindingLog>,
    /// Each target whose record was written, or that was given more than it has room for.
    targets: Tail,
}

impl ChangeLog {
    pub fn is_kept(&self) -> bool {
        !self.bindings.is_empty()
    }

    pub fn of_bindings(&self, id: DemandId) -> Option<&BindingLog> {
        self.bindings.get(&id)
    }

    pub fn of_targets(&self) -> &Tail {
        &self.targets
    }

    pub fn note_target(&mut self, id: TargetId, fleet_size: usize) {
        if self.is_kept() {
            self.targets.push(id, fleet_size);
        }
    }

    /// `all` are the demand's bindings before `old` gives way to `new`.
    pub fn note_binding(
        &mut self,
        all: &ByTarget<Binding>,
        old: Option<&Binding>,
        new: Option<&Binding>,
        fleet_size: usize,
    ) {
        let Some(&Binding { demand, target, .. }) = old.or(new) else { return };
        if all.len() + 1 >= WIDE {
            self.bindings.entry(demand).or_insert_with(|| BindingLog::new(all));
        }
        let Some(log) = self.bindings.get_mut(&demand) else { return };
        let (sum, less, more) = (log.checksum, Checksum::of(old), Checksum::of(new));
        log.checksum =
            Checksum { ids: sum.ids + more.ids - less.ids, versions: sum.versions + more.versions - less.versions };
        log.replace(old, new);
        log.targets.push(target, fleet_size);
    }
}
