//! One run over time: what ran against what was wanted, and the state of each target.

use std::collections::BTreeSet;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{
    DEEP_BLUE, INK, LEMON, Legend, ORANGE, PALETTE, PINK, SKY, TEAL, VERMILION, WIDTH, font, mesh, svg,
};
use crate::fleet::{Duration, Time};
use crate::report::truncated;
use crate::results::{LaneState, ReplicaHistory, RunDetails, RunResult};

/// The two charts share their margins, so that their times line up.
const LEFT: u32 = 104;
const RIGHT: u32 = 26;
const PLOT_HEIGHT: u32 = 210;
const LANE_HEIGHT: u32 = 15;
const NAMED_FAULTS: usize = 8;

/// Round times, at most eight.
fn ticks(end: i64) -> Vec<i64> {
    let seconds = [1, 5, 15, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 21_600, 43_200];
    let mut steps = seconds.into_iter().chain((0..20).map(|power| 86_400 << power)).map(|step: i64| step * 1000);
    let step = steps.find(|step| end / step < 8).unwrap_or(end.max(1));
    (0..=end / step).map(|tick| tick * step).collect()
}

/// The findings' episodes, with those that overlap or nearly touch made one.
fn finding_spans(run: &RunResult, history: &ReplicaHistory, end: Time) -> Vec<(i64, i64)> {
    let findings = run
        .findings
        .iter()
        .map(|reported| &reported.finding)
        .filter(|it| history.subject.as_ref().is_none_or(|name| it.subject == *name));
    let least = end.as_millis() / 300 + 1;
    let mut spans: Vec<(i64, i64)> =
        findings.map(|it| (it.since.as_millis(), it.until.unwrap_or(end).as_millis())).collect();
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let touches = later.0 <= earlier.1 + least;
        earlier.1 = if touches { earlier.1.max(later.1) } else { earlier.1 };
        touches
    });
    spans.into_iter().map(|(since, until)| (since, until.max(since + least))).collect()
}

/// The corners of a line that holds each value until the next.
fn steps(points: impl Iterator<Item = (Time, i64)>, end: i64) -> Vec<(i64, i64)> {
    let mut corners: Vec<(i64, i64)> = vec![(0, 0)];
    for (at, value) in points {
        let held = corners.last().map_or(0, |(_, held)| *held);
        corners.extend([(at.as_millis(), held), (at.as_millis(), value)].into_iter().filter(|_| value != held));
    }
    corners.push((end, corners.last().map_or(0, |(_, held)| *held)));
    corners
}

pub fn history(run: &RunResult, details: &RunDetails, history: &ReplicaHistory) -> String {
    let (end, shade) = (details.end.as_millis().max(1), VERMILION.mix(0.16));
    let (finding_spans, colour) =
        (finding_spans(run, history, details.end), |layer: usize| PALETTE[layer % PALETTE.len()]);
    let layers = history.layers.iter().enumerate().map(|(layer, name)| (colour(layer).to_rgba(), name.to_string()));
    let finding = (!finding_spans.is_empty()).then(|| (shade, "finding".to_owned()));
    let legend = Legend::new([(INK.to_rgba(), "wanted".to_owned())].into_iter().chain(layers).chain(finding));
    let peak = history.samples.iter().map(|sample| sample.wanted.max(sample.running.iter().sum())).max().unwrap_or(0);
    let top = peak.saturating_add(peak / 5 + 1);
    svg(PLOT_HEIGHT + legend.height(), |canvas| {
        let (plot, below) = canvas.split_vertically(PLOT_HEIGHT);
        let mut chart = ChartBuilder::on(&plot)
            .margin_top(6)
            .margin_right(RIGHT)
            .x_label_area_size(22)
            .y_label_area_size(LEFT)
            .build_cartesian_2d((0..end).with_key_points(ticks(end)), 0..top)?;
        mesh(&mut chart).y_desc("replicas").x_label_formatter(&|at| Duration::millis(*at).to_string()).draw()?;
        chart.draw_series(
            finding_spans.iter().map(|(since, until)| Rectangle::new([(*since, 0), (*until, top)], shade.filled())),
        )?;
        for layer in (0..history.layers.len()).rev() {
            let mut outline =
                steps(history.samples.iter().map(|it| (it.at, it.running.iter().take(layer + 1).sum())), end);
            outline.push((end, 0));
            chart.draw_series([Polygon::new(outline.clone(), colour(layer).filled())])?;
            chart.draw_series([PathElement::new(outline, WHITE)])?;
        }
        let wanted = steps(history.samples.iter().map(|sample| (sample.at, sample.wanted)), end);
        chart.draw_series([PathElement::new(wanted, INK.stroke_width(2))])?;
        let (named, mut free_from) = (details.faults.len() <= NAMED_FAULTS, 0);
        for (at, verb) in details.faults.iter().map(|(at, verb)| (at.as_millis(), verb)) {
            if !named {
                chart.draw_series([EmptyElement::at((at, top)) + PathElement::new([(0, 0), (0, 7)], INK.mix(0.6))])?;
                continue;
            }
            chart.draw_series([PathElement::new([(at, 0), (at, top)], INK.mix(0.45))])?;
            if at >= free_from {
                chart.draw_series([EmptyElement::at((at, top)) + Text::new(verb.to_string(), (3, 1), font(14))])?;
                free_from = at + end / 70 * (verb.to_string().len() as i64 + 1);
            }
        }
        legend.draw(&below)
    })
}

fn colour(state: LaneState) -> RGBColor {
    match state {
        LaneState::Up => RGBColor(214, 222, 228),
        LaneState::Cordoned => SKY,
        LaneState::Draining => DEEP_BLUE,
        LaneState::Terminating => PINK,
        LaneState::Partitioned => ORANGE,
        LaneState::RefusingDeletes => TEAL,
        LaneState::Misreporting => LEMON,
        LaneState::Degraded => VERMILION,
        LaneState::Crashed => INK,
        LaneState::ZoneLost => RGBColor(235, 175, 130),
        LaneState::Upgrading => RGBColor(150, 210, 190),
        LaneState::Absent => WHITE,
    }
}

pub fn lanes(details: &RunDetails) -> String {
    let mut states: BTreeSet<LaneState> =
        details.lanes.iter().flat_map(|lane| &lane.states).map(|(_, state)| *state).collect();
    states.remove(&LaneState::Absent);
    let legend = Legend::new(states.into_iter().map(|state| (colour(state).to_rgba(), state.to_string())));
    let height = LANE_HEIGHT * details.lanes.len() as u32 + 6;
    let x = |at: Time| {
        (i64::from(LEFT) + at.as_millis() * i64::from(WIDTH - LEFT - RIGHT) / details.end.as_millis().max(1)) as i32
    };
    svg(height + legend.height(), |canvas| {
        for (lane, y) in details.lanes.iter().zip((2..).step_by(LANE_HEIGHT as usize)) {
            let style = font(14).pos(Pos::new(HPos::Right, VPos::Top));
            canvas.draw(&Text::new(truncated(&lane.target, 14), (LEFT as i32 - 6, y + 2), style))?;
            let ends = lane.states.iter().skip(1).map(|(at, _)| *at).chain([details.end]);
            for ((since, state), until) in lane.states.iter().zip(ends) {
                let corners = [(x(*since), y), (x(until).max(x(*since) + 1), y + LANE_HEIGHT as i32 - 3)];
                canvas.draw(&Rectangle::new(corners, colour(*state).filled()))?;
                // So that it can be read without colour.
                let (word, room) = (state.to_string(), (corners[1].0 - corners[0].0 - 3) / 6);
                if ![LaneState::Up, LaneState::Absent].contains(state) && room > 0 {
                    let is_dark = [LaneState::Crashed, LaneState::Draining, LaneState::Degraded].contains(state);
                    let word: String = word.chars().take(room as usize).collect();
                    canvas.draw(&Text::new(
                        word,
                        (corners[0].0 + 2, y + 1),
                        font(13).color(if is_dark { &WHITE } else { &INK }),
                    ))?;
                }
            }
        }
        legend.draw(&canvas.split_vertically(height).1)
    })
}
