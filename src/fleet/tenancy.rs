//! Which clusters a request has claimed, and which it could share, without a walk over all of them.

use std::collections::BTreeSet;

use super::{DemandId, Name, Target, TargetId, TargetKind};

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
        let [mut lost, mut gained] = [old, new].map(|it| it.map_or(&[][..], |it| &it.claims));
        // One write changes few of a shared cluster's thousands of claims.
        while let ([one, rest @ ..], [other, others @ ..]) = (lost, gained)
            && one.demand == other.demand
        {
            (lost, gained) = (rest, others);
        }
        while let ([rest @ .., one], [others @ .., other]) = (lost, gained)
            && one.demand == other.demand
        {
            (lost, gained) = (rest, others);
        }
        if let Some(old) = old {
            // An earlier request of that name may have a claim too.
            let is_kept = |id: DemandId| new.is_some_and(|it| it.claims.iter().any(|claim| claim.demand == id));
            lost.iter().filter(|it| !is_kept(it.demand)).for_each(|it| _ = self.by_tenant.remove(&(it.demand, old.id)));
            places(old).for_each(|it| _ = self.by_purpose.remove(&it));
        }
        if let Some(new) = new {
            self.by_tenant.extend(gained.iter().map(|it| (it.demand, new.id)));
            self.by_purpose.extend(places(new));
        }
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
