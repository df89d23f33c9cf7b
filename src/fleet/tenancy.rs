//! Which clusters a request has claimed, and which it could share, without a walk over all of them.

use std::collections::BTreeSet;

use super::{Claims, DemandId, Name, Target, TargetId, TargetKind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TenancyIndex {
    by_tenant: BTreeSet<(DemandId, TargetId)>,
    /// By purpose, then by the number of tenants, then by name.
    by_purpose: BTreeSet<(Name, usize, Name, TargetId)>,
}

fn places(cluster: &Target) -> impl Iterator<Item = (Name, usize, Name, TargetId)> {
    cluster.spec.purposes.iter().map(|it| (it.clone(), cluster.claims.len(), cluster.name.clone(), cluster.id))
}

impl TenancyIndex {
    /// Either record is absent if the cluster is new or gone.
    pub fn replace(&mut self, old: Option<&Target>, new: Option<&Target>) {
        let [old, new] = [old, new].map(|it| it.filter(|it| it.kind == TargetKind::Cluster));
        if old.zip(new).is_some_and(|(old, new)| old.claims == new.claims && old.spec.purposes == new.spec.purposes) {
            return;
        }
        let Some(id) = old.or(new).map(|it| it.id) else { return };
        let none = Claims::default();
        let [before, after] = [old, new].map(|it| it.map_or(&none, |it| &it.claims));
        for request in before.differences(after) {
            match after.of(request).next() {
                Some(_) => self.by_tenant.insert((request, id)),
                None => self.by_tenant.remove(&(request, id)),
            };
        }
        old.into_iter().flat_map(places).for_each(|it| _ = self.by_purpose.remove(&it));
        self.by_purpose.extend(new.into_iter().flat_map(places));
    }

    pub fn claimed_by(&self, demand: DemandId) -> impl Iterator<Item = TargetId> {
        self.by_tenant.range((demand, TargetId(0))..=(demand, TargetId(u32::MAX))).map(|(_, target)| *target)
    }

    /// Those with fewer than `limit` tenants: the emptiest first, then by name.
    pub fn below(&self, purpose: &Name, limit: usize) -> impl Iterator<Item = TargetId> + use<'_> {
        let first_with = |tenants: usize| (purpose.clone(), tenants, Name::default(), TargetId(0));
        self.by_purpose.range(first_with(0)..first_with(limit)).map(|(.., target)| *target)
    }
}
