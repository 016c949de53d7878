//! A figure against trace length, on log axes. It has no ground of its own, and its colours are of
//! middling lightness, so it reads on a light page and on a dark one.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::text;

pub const BLUE: RGBColor = RGBColor(0x3f, 0x88, 0xd4);
pub const ORANGE: RGBColor = RGBColor(0xcc, 0x72, 0x2c);
const INK: RGBColor = RGBColor(0x78, 0x80, 0x8a);

const SIZE: (u32, u32) = (720, 320);
const TITLE_HEIGHT: u32 = 36;
const LEGEND_WIDTH: u32 = 150;
const LEGEND_LINE_HEIGHT: i32 = 24;
/// Room beside the first and the last length, as a factor.
const SIDE_ROOM: f64 = 1.4;

pub struct Plot {
    pub title: &'static str,
    pub show: fn(f64) -> String,
    pub lengths: Vec<u64>,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: &'static str,
    pub colour: RGBColor,
    pub is_dashed: bool,
    /// One for each length.
    pub values: Vec<f64>,
}

impl Plot {
    pub fn svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, SIZE))?;
        Ok(svg)
    }

    fn draw(&self, backend: SVGBackend) -> Result<()> {
        let font = |size: u32| ("sans-serif", size).into_font().color(&INK);
        let label = |size: u32| font(size).pos(Pos::new(HPos::Left, VPos::Center));
        let page = backend.into_drawing_area();
        let (heading, body) = page.split_vertically(TITLE_HEIGHT);
        let (area, legend) = body.split_horizontally(SIZE.0 - LEGEND_WIDTH);
        heading.draw_text(self.title, &label(19), (8, 16))?;

        let lengths: Vec<f64> = self.lengths.iter().map(|&length| length as f64).collect();
        let ticks =
            ticks_around(self.series.iter().flat_map(|series| series.values.iter().copied()).collect());
        let across = (lengths[0] / SIDE_ROOM..lengths[lengths.len() - 1] * SIDE_ROOM).log_scale();
        let up = (ticks[0]..ticks[ticks.len() - 1]).log_scale();
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(across.with_key_points(lengths.clone()), up.with_key_points(ticks))?;
        chart
            .configure_mesh()
            .bold_line_style(INK.mix(0.22))
            .light_line_style(TRANSPARENT)
            .axis_style(TRANSPARENT)
            .label_style(font(16))
            .x_desc("events")
            .x_label_formatter(&|&length| text::short_count(length as u64))
            .y_label_formatter(&|&value| (self.show)(value))
            .draw()?;

        for (line, series) in (1..).zip(&self.series) {
            let points = lengths.iter().copied().zip(series.values.iter().copied());
            let (stroke, y) = (series.colour.stroke_width(2), line * LEGEND_LINE_HEIGHT);
            let sample = [(8, y), (36, y)];
            if series.is_dashed {
                chart.draw_series(DashedLineSeries::new(points.clone(), 6, 5, stroke))?;
                legend.draw(&plotters::element::DashedPathElement::new(sample, 6, 5, stroke))?;
            } else {
                chart.draw_series(LineSeries::new(points.clone(), stroke))?;
                legend.draw(&PathElement::new(sample, stroke))?;
            }
            chart.draw_series(points.map(|point| Circle::new(point, 3, series.colour.filled())))?;
            legend.draw_text(series.name, &label(16), (44, y))?;
        }
        Ok(page.present()?)
    }
}

/// Round values that enclose the positive `values`. They span at least tenfold, so that noise looks flat.
fn ticks_around(values: Vec<f64>) -> Vec<f64> {
    let positive = || values.iter().copied().filter(|&value| value > 0.0);
    let (low, high) =
        (positive().reduce(f64::min).unwrap_or(1.0), positive().reduce(f64::max).unwrap_or(1.0));
    let room = (10.0 * low / high).max(1.0).sqrt();
    let (low, high) = (low / room, high * room);
    let steps: &[f64] = if high / low > 200.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let round: Vec<f64> = (low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1)
        .flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power)))
        .collect();
    round[round.partition_point(|&tick| tick <= low) - 1..=round.partition_point(|&tick| tick < high)]
        .to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_enclose_the_values_and_thin_out_over_a_wide_range() {
        assert_eq!(ticks_around(vec![40.0, 43.0]), [10.0, 20.0, 50.0, 100.0, 200.0]);
        assert_eq!(ticks_around(vec![3.0, 0.0, 2800.0]), [1.0, 10.0, 100.0, 1000.0, 10_000.0]);
    }
}
