//! What a cluster loses with some of its zones. Its nodes and pods are taken to be spread evenly over them.

use std::collections::BTreeSet;

use crate::fleet::{Amount, Capacity, Load, Name, Replicas, ResourceId, ResourceRequests};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zones {
    lost: BTreeSet<Name>,
    /// How many it has. It is 0 while none is lost.
    all: i64,
}

impl Zones {
    /// `own` is the cluster's label.
    pub fn lose(&mut self, own: &str, lost: &[Name]) {
        let own: BTreeSet<&str> = own.split(',').filter(|it| !it.is_empty()).collect();
        self.lost.extend(lost.iter().filter(|it| own.contains(&***it)).cloned());
        self.all = if self.lost.is_empty() { 0 } else { own.len() as i64 };
    }

    pub fn are_all_lost(&self) -> bool {
        self.all > 0 && self.left() == 0
    }

    fn left(&self) -> i64 {
        (self.all - self.lost.len() as i64).max(0)
    }

    /// What remains of an amount that was spread over all of them.
    fn share(&self, amount: i128) -> i128 {
        if self.all == 0 { amount } else { amount * i128::from(self.left()) / i128::from(self.all) }
    }

    pub fn capacity(&self, whole: Capacity) -> Capacity {
        let limits = whole.limits().filter(|(resource, _)| self.all > 0 && whole.lists(*resource));
        let left = |(resource, limit): (ResourceId, Amount)| {
            (resource, Amount::from_millis(self.share(limit.as_millis().into()) as i64))
        };
        let left: ResourceRequests = limits.map(left).collect();
        whole.with(&left)
    }

    /// How many of the replicas that ran `before` are in zones that are still up. Where they do not divide evenly, the
    /// lost zones had the odd ones.
    pub fn survivors(&self, before: &Self, replicas: Replicas) -> Replicas {
        let had = if before.all == 0 { self.all } else { before.left() };
        if self.all == 0 || self.left() >= had { replicas } else { replicas * self.left() / had }
    }

    /// The foreign load that is left without a node. It takes the room that `own` leaves, and no more.
    pub fn stranded(&self, foreign: &Load, own: &Load, capacity: &Capacity) -> ResourceRequests {
        let stranded = |(resource, limit): (ResourceId, Amount)| {
            let whole = foreign.millis(resource);
            let running = (i128::from(limit.as_millis()) - own.millis(resource)).clamp(self.share(whole), whole);
            (resource, Amount::from_millis((whole - running) as i64))
        };
        capacity.limits().map(stranded).filter(|(_, amount)| *amount > Amount::ZERO).collect()
    }
}
