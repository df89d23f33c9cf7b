//! What replicas ask for, what targets have, and how many of the one fit in the other.

use smallvec::SmallVec;

use super::Amount;

/// A count of replicas. Signed, because differences are common and one upstream assigns negative counts.
pub type Replicas = i64;

/// The most that a demand may ask for.
pub const MAX_REPLICAS: Replicas = 100_000_000;

/// More replicas than any demand may ask for.
pub const UNBOUNDED: Replicas = 1 << 40;

/// A column of [`Capacity`] and [`Load`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub u8);

impl ResourceId {
    pub const CPU: Self = Self(0);
    pub const MEMORY: Self = Self(1);
    pub const PODS: Self = Self(2);
    pub const WORKSPACES: Self = Self(3);
    /// The names of the first columns. A scenario's other resources follow them.
    pub const BUILT_IN: [&'static str; 4] = ["cpu", "memory", "pods", "workspaces"];

    fn bit(self) -> u64 {
        1_u64.unbounded_shl(self.0.into())
    }

    fn column(self) -> usize {
        usize::from(self.0)
    }
}

/// Thousandths of each built-in resource.
pub type Columns = [i64; ResourceId::BUILT_IN.len()];

/// What one replica takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ResourceRequests(SmallVec<[(ResourceId, Amount); 3]>);

impl ResourceRequests {
    pub fn iter(&self) -> impl Iterator<Item = (ResourceId, Amount)> + '_ {
        self.0.iter().copied()
    }

    pub fn get(&self, resource: ResourceId) -> Option<Amount> {
        self.iter().find(|(id, _)| *id == resource).map(|(_, amount)| amount)
    }

    /// The smaller amount of each resource that both ask for.
    pub fn least(&self, other: &Self) -> Self {
        self.iter().filter_map(|(resource, amount)| Some((resource, amount.min(other.get(resource)?)))).collect()
    }

    /// The larger amount of each resource that either asks for.
    pub fn most(&self, other: &Self) -> Self {
        let larger = other.iter().filter(|(resource, amount)| self.get(*resource) < Some(*amount));
        self.iter().chain(larger).collect()
    }

    pub fn set(&mut self, resource: ResourceId, amount: Amount) {
        match self.0.binary_search_by_key(&resource, |(id, _)| *id) {
            Ok(index) => self.0[index].1 = amount,
            Err(index) => self.0.insert(index, (resource, amount)),
        }
    }
}

impl FromIterator<(ResourceId, Amount)> for ResourceRequests {
    fn from_iter<T: IntoIterator<Item = (ResourceId, Amount)>>(amounts: T) -> Self {
        let mut request = Self::default();
        amounts.into_iter().for_each(|(resource, amount)| request.set(resource, amount));
        request
    }
}

/// A sum of requests, wide enough that no allowed input overflows it.
#[derive(Clone, Debug, Default)]
pub struct Load(SmallVec<[i128; 4]>);

impl Load {
    pub fn millis(&self, resource: ResourceId) -> i128 {
        self.0.get(resource.column()).copied().unwrap_or(0)
    }

    pub fn add(&mut self, request: &ResourceRequests, replicas: Replicas) {
        for (resource, amount) in request.iter() {
            if resource.column() >= self.0.len() {
                self.0.resize(resource.column() + 1, 0);
            }
            self.0[resource.column()] += i128::from(amount.as_millis()) * i128::from(replicas);
        }
    }

    pub fn less(&self, other: &Self) -> Self {
        Self(self.0.iter().enumerate().map(|(column, amount)| amount - other.0.get(column).unwrap_or(&0)).collect())
    }

    pub fn has_more_of_any(&self, other: &Self) -> bool {
        self.0.iter().enumerate().any(|(column, amount)| amount > other.0.get(column).unwrap_or(&0))
    }
}

impl PartialEq for Load {
    fn eq(&self, other: &Self) -> bool {
        (0..self.0.len().max(other.0.len()))
            .all(|column| self.0.get(column).unwrap_or(&0) == other.0.get(column).unwrap_or(&0))
    }
}

/// How much of each resource a target has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capacity {
    columns: SmallVec<[Amount; 4]>,
    /// What it has of the resources past the last column.
    others: Amount,
    /// A bit for each resource that was given a figure, even 0.
    listed: u64,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { columns: SmallVec::new(), others: Amount::UNLIMITED, listed: u64::MAX }
    }
}

impl Capacity {
    /// The built-in resources are unlimited unless listed. Any other, such as a GPU, is absent unless listed.
    pub fn listing(amounts: &ResourceRequests) -> Self {
        let columns = ResourceId::BUILT_IN.iter().map(|_| Amount::UNLIMITED).collect();
        Self { columns, others: Amount::ZERO, listed: 0 }.with(amounts)
    }

    pub fn with(mut self, amounts: &ResourceRequests) -> Self {
        for (resource, amount) in amounts.iter() {
            if resource.column() >= self.columns.len() {
                self.columns.resize(resource.column() + 1, self.others);
            }
            self.columns[resource.column()] = amount;
            self.listed |= resource.bit();
        }
        self
    }

    pub fn get(&self, resource: ResourceId) -> Amount {
        self.columns.get(resource.column()).copied().unwrap_or(self.others)
    }

    pub fn has_more_of_any(&self, other: &Self) -> bool {
        let mut resources = (0..self.columns.len().max(other.columns.len())).map(|column| ResourceId(column as u8));
        self.others > other.others || resources.any(|id| self.get(id) > other.get(id))
    }

    pub fn lists(&self, resource: ResourceId) -> bool {
        self.listed & resource.bit() != 0
    }

    /// The resources that have a limit.
    pub fn limits(&self) -> impl Iterator<Item = (ResourceId, Amount)> + '_ {
        let columns = self.columns.iter().enumerate().map(|(column, amount)| (ResourceId(column as u8), *amount));
        columns.filter(|(_, amount)| *amount != Amount::UNLIMITED)
    }

    pub fn left(&self, load: &Load) -> Columns {
        std::array::from_fn(|column| match self.get(ResourceId(column as u8)) {
            Amount::UNLIMITED => i64::MAX,
            limit => {
                (i128::from(limit.as_millis()) - load.millis(ResourceId(column as u8))).max(i64::MIN.into()) as i64
            }
        })
    }

    /// How many more replicas fit beside `load`. Negative when that many would have to go.
    pub fn room(&self, load: &Load, request: &ResourceRequests) -> Replicas {
        let mut room = UNBOUNDED;
        for (resource, each) in request.iter() {
            let limit = self.get(resource);
            if limit != Amount::UNLIMITED && each > Amount::ZERO {
                let free = (i128::from(limit.as_millis()) - load.millis(resource)).max(i128::from(i64::MIN + 1));
                room = room.min((free as i64).div_euclid(each.as_millis()));
            }
        }
        room.max(-UNBOUNDED)
    }

    /// A resource that `request` needs and of which `load` takes more than there is.
    pub fn exceeded(&self, load: &Load, request: &ResourceRequests) -> Option<ResourceId> {
        let over = |resource: ResourceId| {
            let limit = self.get(resource);
            limit != Amount::UNLIMITED && load.millis(resource) > i128::from(limit.as_millis())
        };
        request.iter().find(|(resource, each)| *each > Amount::ZERO && over(*resource)).map(|(resource, _)| resource)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: ResourceId = ResourceId(4);

    fn amounts(list: &[(ResourceId, i64)]) -> ResourceRequests {
        list.iter().map(|(resource, millis)| (*resource, Amount::from_millis(*millis))).collect()
    }

    #[test]
    fn the_scarcest_resource_sets_the_room_and_overload_is_negative() {
        let capacity = Capacity::listing(&amounts(&[(ResourceId::CPU, 2500), (ResourceId::PODS, 9000)]));
        let request = amounts(&[(ResourceId::CPU, 1000), (ResourceId::PODS, 1000)]);
        let mut load = Load::default();
        assert_eq!(capacity.room(&load, &request), 2);
        load.add(&request, 3);
        assert_eq!(capacity.room(&load, &request), -1);
        assert_eq!(capacity.exceeded(&load, &request), Some(ResourceId::CPU));
    }

    #[test]
    fn a_listed_capacity_lacks_the_devices_it_leaves_out() {
        let listed = Capacity::listing(&amounts(&[(ResourceId::CPU, 1000)]));
        assert_eq!(listed.room(&Load::default(), &amounts(&[(GPU, 1000)])), 0);
        assert_eq!(listed.room(&Load::default(), &amounts(&[(ResourceId::PODS, 1000)])), UNBOUNDED);
        assert_eq!(Capacity::default().room(&Load::default(), &amounts(&[(GPU, 1000)])), UNBOUNDED);
    }
}
