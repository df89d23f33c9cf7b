//! Why Karmada's scheduler gives up.

use crate::fleet::Problem;

pub const NOT_ENOUGH_ROOM: Problem = Problem { code: "not_enough_room", text: "not enough room" };
pub const TOO_FEW_CLUSTERS: Problem = Problem { code: "too_few_clusters", text: "too few clusters" };
pub const TOO_FEW_REGIONS: Problem = Problem { code: "too_few_regions", text: "too few regions" };
pub const NO_REGION_SET: Problem = Problem { code: "no_region_set", text: "no region set" };
pub const EMPTY_SELECTION: Problem = Problem { code: "empty_selection", text: "empty selection" };
/// As many clusters as the spread allows cannot hold the replicas.
pub const SPREAD_CAPACITY: Problem = Problem { code: "spread_capacity", text: "spread capacity" };
