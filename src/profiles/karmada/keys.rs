//! The `karmada` sub-tables.

use super::options::{Affinity, ClusterOptions, Grade, Options, Purge, Strategy};
use crate::fleet::{Amount, Capacity, Duration, Name, ResourceId};
use crate::keys::{
    Flatten, Identifier, Map, ReplicaCount, Resolver, Result, TermKeys, TermOrSelector, Text, Whole, Written, choice,
    keys,
};

choice!(Purge, "purge mode");
choice!(Strategy, "strategy");

keys! {
    pub struct KarmadaSettings: Default in "[scheduler.karmada]" {
        /// Move workloads off failed clusters
        failover: bool = false,
        /// When an evicted copy goes
        purge: Purge = Purge::Gracefully,
        /// How long a graceful eviction may take
        eviction_timeout: Duration = Duration::minutes(10),
        /// Move replicas that cannot start
        descheduler: bool = false,
        /// Keep bindings with no replicas
        keep_empty: bool = false,
        /// The feature gate PriorityBasedScheduling
        priority_queue: bool = true,
    }
}

keys! {
    pub struct WorkloadKeys in "`karmada`" {
        /// How replicas are assigned
        strategy: Option<Strategy>,
        /// Static weights
        weights: Option<Written<Vec<WeightKeys>>>,
        /// Tried in order
        affinities: Vec<AffinityKeys> = Vec::new(),
        /// Breaks ties
        uid: Option<Text>,
        /// Its place in the queue
        priority: Whole<{ i32::MIN as i64 }, { i32::MAX as i64 }, i32> = 0,
    }
}

keys! {
    pub struct WeightKeys in "a weight" {
        term: Flatten<TermKeys>,
        /// Of each cluster that matches
        weight: ReplicaCount,
    }
}

keys! {
    pub struct AffinityKeys in "an affinity" {
        term: Flatten<TermKeys>,
        /// Its name
        name: Written<Identifier>,
        /// Tiers for what does not fit
        overflow: Vec<TermOrSelector> = Vec::new(),
    }
}

keys! {
    pub struct ClusterKeys in "`karmada`" {
        /// Its nodes, by grade
        models: Vec<GradeKeys> = Vec::new(),
    }
}

keys! {
    pub struct GradeKeys in "a grade" {
        /// What each has free
        free: Map<Amount>,
        /// How many there are
        nodes: Whole<0, 1_000_000>,
    }
}

impl WorkloadKeys {
    pub fn resolve(&self, resolver: &mut Resolver) -> Result<Options> {
        let mut affinities: Vec<Affinity> = Vec::new();
        for AffinityKeys { term, name, overflow } in &self.affinities {
            if affinities.iter().any(|known| known.name == **name) {
                return Err(name
                    .error(format!("an affinity is already named `{}`", **name))
                    .help("rename one of the two"));
            }
            let mut tiers = overflow.iter().map(|term| term.resolve(resolver)).collect::<Result<Vec<_>>>()?;
            tiers.insert(0, term.resolve(resolver)?);
            affinities.push(Affinity { name: Name::clone(name), tiers });
        }
        let weight = |it: &WeightKeys| Ok((it.term.resolve(resolver)?, it.weight));
        let weights = self.weights.as_ref().map(|all| all.iter().map(weight).collect()).transpose()?;
        Ok(Options { strategy: self.strategy, weights, affinities, uid: self.uid.clone(), priority: self.priority })
    }
}

impl ClusterKeys {
    /// `capacity` has been scaled by `capacity_scale`, and the counts of nodes have not.
    pub fn resolve(&self, capacity: &Capacity, resolver: &mut Resolver) -> Result<ClusterOptions> {
        let grade = |it: &GradeKeys| Ok(Grade { nodes: it.nodes, floor: resolver.resources.request(&it.free)? });
        let mut grades: Vec<Grade> = self.models.iter().map(grade).collect::<Result<_>>()?;
        grades.sort_by_key(|it| [ResourceId::CPU, ResourceId::MEMORY].map(|resource| it.floor.get(resource)));
        let written = capacity.limits().map(|(resource, limit)| (resource, resolver.resources.unscaled(limit)));
        Ok(ClusterOptions { grades, capacity: capacity.clone().with(&written.collect()) })
    }
}
