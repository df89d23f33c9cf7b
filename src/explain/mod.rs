//! From the facts of an observed run to a story, and to the figures behind its charts.

mod causes;
mod chart_recorder;
mod decisions;
mod deviations;
mod journal;
mod story_builder;
mod words;

pub use chart_recorder::ChartRecorder;
pub use deviations::deviation;
pub use story_builder::StoryBuilder;
