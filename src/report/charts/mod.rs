//! Charts, as SVG that needs no fonts or scripts.

mod run;
mod sweep;

use plotters::coord::Shift;
use plotters::prelude::*;
pub use run::{lanes, supply};
pub use sweep::{SweepChart, sweep};

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: u32 = 640;
/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const DEEP_BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(230, 159, 0);
const TEAL: RGBColor = RGBColor(0, 158, 115);
const SKY: RGBColor = RGBColor(86, 180, 233);
const PINK: RGBColor = RGBColor(204, 121, 167);
const LEMON: RGBColor = RGBColor(240, 228, 66);
const VERMILION: RGBColor = RGBColor(213, 94, 0);
const GREY: RGBColor = RGBColor(170, 175, 180);
const FAINT: RGBColor = RGBColor(232, 235, 238);
const INK: RGBColor = RGBColor(40, 44, 50);
const PALETTE: [RGBColor; 7] = [DEEP_BLUE, ORANGE, TEAL, SKY, PINK, LEMON, GREY];
const CHARACTER_WIDTH: i32 = 7;
const LEGEND_ROW: i32 = 17;

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// Drawing into a string has no way to fail that a reader could mend, so a chart that does is left blank.
fn svg(height: u32, draw: impl FnOnce(&Canvas<'_>) -> Drawn) -> String {
    let mut text = String::new();
    {
        let canvas = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
        let _ = canvas.fill(&WHITE).and_then(|()| draw(&canvas)).and_then(|()| canvas.present());
    }
    text
}

/// Lays entries out in rows.
struct Legend(Vec<((i32, i32), RGBAColor, String)>);

impl Legend {
    fn new(entries: impl IntoIterator<Item = (RGBAColor, String)>) -> Self {
        let (mut x, mut y) = (10, 0);
        let place = |(colour, name): (RGBAColor, String)| {
            let name = super::brief(&name, 32);
            let width = 26 + CHARACTER_WIDTH * name.chars().count() as i32;
            if x + width > WIDTH as i32 {
                (x, y) = (10, y + LEGEND_ROW);
            }
            x += width;
            ((x - width, y), colour, name)
        };
        Self(entries.into_iter().map(place).collect())
    }

    fn height(&self) -> u32 {
        self.0.last().map_or(0, |((_, y), ..)| y + LEGEND_ROW + 4).unsigned_abs()
    }

    fn draw(&self, canvas: &Canvas<'_>) -> Drawn {
        self.0.iter().try_for_each(|((x, y), colour, name)| {
            canvas.draw(&Rectangle::new([(*x, y + 3), (x + 11, y + 14)], colour.filled()))?;
            canvas.draw(&Text::new(name.as_str(), (x + 15, y + 4), font(15)))
        })
    }
}
