//! The outcomes of runs and sweeps, as plain data.

mod baseline;
mod comparison;
mod failure;
mod groups;
mod preview;
mod report;
mod run;
mod story;
mod survey;
mod sweep;
mod versus;

pub use baseline::Baseline;
pub use comparison::{BaselineStatus, Comparison, Difference};
pub use failure::Failure;
pub use groups::{Explored, FailureGroup};
pub use preview::{Manifest, ManifestEffect, Preview, Refused, Resized};
pub use report::{InputError, Results};
pub use run::{EndState, FindingStatus, LowPoint, Move, ReportedFinding, RunResult, label};
pub use survey::{Advice, Outage, OutageDip, Short, Survey, outage_name};

pub use story::{Explanation, Lane, LaneState, Line, ReplicaHistory, RunDetails, Sample, Story, VerdictRow, Verdicts};
pub use sweep::{
    BrokenRun, FilePoints, FindingCount, Interval, Layout, Paired, Partition, Percentiles, Point, PointKey, Row, Sweep,
    Threshold,
};

pub use versus::{Parting, Placements, Versus, VersusCounts};
