//! Why openMCP's scheduler gives up.

use crate::fleet::Problem;

pub const UNKNOWN_PURPOSE: Problem = Problem { code: "unknown_purpose", text: "unknown purpose" };
pub const NAME_TOO_LONG: Problem = Problem { code: "name_too_long", text: "name too long" };
pub const NAME_TAKEN: Problem = Problem { code: "name_taken", text: "name taken" };
pub const NAME_CONFLICT: Problem =
    Problem { code: "name_conflict", text: "the cluster's name belongs to another request" };
pub const CLUSTER_DELETING: Problem = Problem { code: "cluster_deleting", text: "cluster deleting" };
