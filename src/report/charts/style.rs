//! The colours, font, axes and legend that the charts share.

use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;

use crate::report::truncated;

pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub const WIDTH: u32 = 640;
/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
pub const DEEP_BLUE: RGBColor = RGBColor(0, 114, 178);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const TEAL: RGBColor = RGBColor(0, 158, 115);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const PINK: RGBColor = RGBColor(204, 121, 167);
pub const LEMON: RGBColor = RGBColor(240, 228, 66);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const GREY: RGBColor = RGBColor(170, 175, 180);
pub const FAINT: RGBColor = RGBColor(232, 235, 238);
pub const INK: RGBColor = RGBColor(40, 44, 50);
pub const PALETTE: [RGBColor; 7] = [DEEP_BLUE, ORANGE, TEAL, SKY, PINK, LEMON, GREY];
const CHARACTER_WIDTH: i32 = 7;
const LEGEND_ROW: i32 = 17;

pub fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// The axes and grid lines that all line charts share.
pub fn mesh<'a, 'b, 'c, X, Y>(
    chart: &'c mut ChartContext<'a, SVGBackend<'b>, Cartesian2d<X, Y>>,
) -> MeshStyle<'a, 'c, X, Y, SVGBackend<'b>>
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged + ValueFormatter<Y::ValueType>,
{
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh().max_light_lines(1).light_line_style(TRANSPARENT).y_labels(6);
    mesh.bold_line_style(FAINT).axis_style(GREY).label_style(font(15));
    mesh
}

/// A chart that cannot be drawn is left blank, since there is nothing that the user could do about it.
pub fn svg(height: u32, draw: impl FnOnce(&Canvas<'_>) -> Drawn) -> String {
    let mut text = String::new();
    {
        let canvas = SVGBackend::with_string(&mut text, (WIDTH, height)).into_drawing_area();
        let _ = canvas.fill(&WHITE).and_then(|()| draw(&canvas)).and_then(|()| canvas.present());
    }
    text
}

/// Lays entries out in rows.
pub struct Legend(Vec<((i32, i32), RGBAColor, String)>);

impl Legend {
    pub fn new(entries: impl IntoIterator<Item = (RGBAColor, String)>) -> Self {
        let (mut x, mut y) = (10, 0);
        let place = |(colour, name): (RGBAColor, String)| {
            let name = truncated(&name, 32);
            let width = 26 + CHARACTER_WIDTH * name.chars().count() as i32;
            if x + width > WIDTH as i32 {
                (x, y) = (10, y + LEGEND_ROW);
            }
            x += width;
            ((x - width, y), colour, name)
        };
        Self(entries.into_iter().map(place).collect())
    }

    pub fn height(&self) -> u32 {
        self.0.last().map_or(0, |((_, y), ..)| y + LEGEND_ROW + 4).unsigned_abs()
    }

    pub fn draw(&self, canvas: &Canvas<'_>) -> Drawn {
        self.0.iter().try_for_each(|((x, y), colour, name)| {
            canvas.draw(&Rectangle::new([(*x, y + 3), (x + 11, y + 14)], colour.filled()))?;
            canvas.draw(&Text::new(name.as_str(), (x + 15, y + 4), font(15)))
        })
    }
}
