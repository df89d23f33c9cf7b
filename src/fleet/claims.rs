//! The holds that requests have on a cluster.

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use itertools::Itertools;

use super::{DemandId, Incarnation, visits};

/// A request's hold on a cluster. It is stored with the cluster, so it outlives a lost request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub demand: DemandId,
    pub owner: Incarnation,
    /// Whether it acts as a finalizer.
    pub is_finalizer: bool,
}

/// One cluster's list of claims. It can have thousands, so the versions of its record share those that they agree on.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    /// By request, then by the order in which they were added.
    all: OrdMap<(DemandId, u64), Claim>,
    added: u64,
}

impl Claims {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Oldest first.
    pub fn in_order(&self) -> impl Iterator<Item = Claim> {
        visits::add(self.len());
        self.all.iter().sorted_unstable_by_key(|((_, number), _)| *number).map(|(_, claim)| *claim)
    }

    pub fn oldest(&self) -> Option<&Claim> {
        visits::add(self.len());
        self.all.iter().min_by_key(|((_, number), _)| *number).map(|(_, claim)| claim)
    }

    fn entries_of(&self, request: DemandId) -> impl Iterator<Item = (&(DemandId, u64), &Claim)> {
        self.all.range((request, 0)..=(request, u64::MAX))
    }

    /// Those under that request's name. An earlier request of that name may have one too.
    pub fn of(&self, request: DemandId) -> impl Iterator<Item = &Claim> {
        self.entries_of(request).map(|(_, claim)| claim)
    }

    pub fn contains(&self, claim: &Claim) -> bool {
        self.of(claim.demand).contains(claim)
    }

    pub fn has_finalizer(&self) -> bool {
        self.all.values().inspect(|_| visits::add(1)).any(|claim| claim.is_finalizer)
    }

    pub fn push(&mut self, claim: Claim) {
        self.all.insert((claim.demand, self.added), claim);
        self.added += 1;
    }

    /// With that one at the end.
    pub fn with(&self, claim: Claim) -> Self {
        let mut more = self.clone();
        more.push(claim);
        more
    }

    /// Without those under that request's name that pass the test.
    pub fn without(&self, request: DemandId, test: impl Fn(&Claim) -> bool) -> Self {
        let mut rest = self.clone();
        self.entries_of(request).filter(|(_, claim)| test(claim)).for_each(|(key, _)| _ = rest.all.remove(key));
        rest
    }

    /// The requests whose claims may differ between the two. One can come more than once.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = DemandId> {
        self.all.diff(&other.all).inspect(|_| visits::add(1)).map(|difference| match difference {
            DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { old: (key, _), .. } => key.0,
        })
    }
}

impl PartialEq for Claims {
    fn eq(&self, other: &Self) -> bool {
        let is_same_for = |request: DemandId| self.of(request).eq(other.of(request));
        // Most unequal lists differ in some request's claims, which is cheaper to check than the order.
        self.len() == other.len()
            && (self.all.ptr_eq(&other.all)
                || (self.differences(other).all(is_same_for) && self.in_order().eq(other.in_order())))
    }
}

impl FromIterator<Claim> for Claims {
    fn from_iter<I: IntoIterator<Item = Claim>>(claims: I) -> Self {
        let mut all = Self::default();
        claims.into_iter().for_each(|claim| all.push(claim));
        all
    }
}
