//! The time ruler: along the top when flat, on the ground in 3D.

use std::ops::Range;

use egui::{Align2, Shape, Stroke, pos2, vec2};
use glam::{DVec3, dvec3};
use tracescape_analysis::logical::staging::STEP;
use tracescape_core::{Nanos, text};

use super::canvas::Canvas;
use super::layer::SceneLayer;
use crate::fonts::{medium, regular};
use crate::projection::{HEADER, Projection, RULER};
use crate::unit::Unit;

const MIN_SPACING: f64 = 96.0;
/// Past this many steps from zero, labels count from a base that is written once.
const MAX_STEPS: Nanos = 20_000;

#[derive(Debug, PartialEq)]
pub struct Ticks {
    pub base: Nanos,
    pub labelled: Vec<(Nanos, String)>,
}

/// The next of 1, 2 and 5 times a power of ten, and that power.
fn round_step(least_step: f64) -> (Nanos, Nanos) {
    let power = 10_i64.pow((least_step.log10().floor() as u32).min(17));
    let step = [1, 2, 5].map(|factor| factor * power).into_iter().find(|&step| step as f64 >= least_step);
    (step.unwrap_or(10 * power), power)
}

fn least_step(projection: &Projection) -> f64 {
    let scale = projection.scale(dvec3(0.0, projection.y(0.0), 0.0), DVec3::X).clamp(0.3, 3.0);
    MIN_SPACING / scale / projection.axis.x_per_nano
}

/// The time from one of the ruler's lines to the next.
pub(super) fn tick_step(canvas: &Canvas) -> Nanos {
    round_step(least_step(canvas.projection)).0
}

pub fn ticks(time: Range<Nanos>, least_step: f64) -> Ticks {
    let (step, power) = round_step(least_step);
    let round = power.saturating_mul(100);
    let base = if time.end / step > MAX_STEPS { time.start / round * round } else { 0 };
    let label = |at: Nanos| {
        format!(
            "{}{}",
            if base > 0 { "+" } else { "" },
            text::exact_like(at - base, (time.end - base).min(step.saturating_mul(999)), step)
        )
    };
    let steps = time.start / step + Nanos::from(time.start % step > 0)..=(time.end - 1) / step;
    Ticks { base, labelled: steps.take(400).map(|index| (index * step, label(index * step))).collect() }
}

fn step_ticks(time: Range<Nanos>, least_step: f64) -> Ticks {
    let at = ticks(time, least_step.max(STEP as f64)).labelled.into_iter().map(|(at, _)| at);
    Ticks {
        base: 0,
        labelled: at.map(|at| (at, format!("step {}", text::count((at / STEP) as u64)))).collect(),
    }
}

#[derive(Default)]
pub(super) struct Ruler;

impl SceneLayer for Ruler {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (projection, theme, presence) = (canvas.projection, canvas.theme, canvas.presence());
        let (plot, axis) = (projection.plot, &projection.axis);
        if canvas.visible.is_grid() {
            return;
        }
        let layout = canvas.view.layout();
        let slots = if canvas.visible.relief.is_some() { layout.framed_slots() } else { layout.slots };
        let (ground, back, front) =
            (projection.y(0.0), projection.z(0.0, -0.3), projection.z(layout.rows, slots + 0.3));
        let half = f64::from(plot.width()) / 2.0;
        let x = if projection.is_flat() { -half..half } else { axis.stage.clone() };
        let (time, least_step) = (projection.time_of(&x), least_step(projection));
        let ticks_of = if Unit::of(canvas.trace) == Unit::Steps { step_ticks } else { ticks };
        let Ticks { base, labelled } = ticks_of(time, least_step);

        let (ruler_y, faint) = (HEADER + RULER / 2.0, theme.faint_text.0.gamma_multiply(presence));
        if base > 0 {
            let resolution =
                (0..19).map(|power| 10_i64.pow(power)).rfind(|unit| base % unit == 0).unwrap_or(1);
            let line = canvas.line(text::exact(base, resolution) + " +", medium(12.0), 400.0);
            canvas.write(pos2(12.0, ruler_y), Align2::LEFT_CENTER, line, theme.text.0, canvas.is_3d());
        }
        let grid = Stroke::new(1.0, theme.line.0.gamma_multiply(0.75 * presence));
        for (time, label) in labelled {
            let (x, line) = (axis.x(time), canvas.line(label, regular(11.5), 200.0));
            if !canvas.is_3d() {
                let x = plot.center().x + x as f32;
                if x < plot.left() {
                    continue;
                }
                canvas.under(projection.screen.rect(), Shape::vline(x, HEADER + 6.0..=plot.bottom(), grid));
                canvas.write(pos2(x + 5.0, ruler_y), Align2::LEFT_CENTER, line, faint, false);
                continue;
            }
            // The label goes to the line's lower end, or to where that leaves the picture.
            let ends = [back, front].map(|z| dvec3(x, ground, z));
            if let Some(shown) = projection.clip_line(ends, plot) {
                canvas.under(plot, Shape::line_segment(shown, grid));
            }
            let room = plot.shrink2(vec2(30.0, 24.0));
            if let Some([a, b]) = projection.clip_line(ends, room) {
                let (low, high) = if a.y > b.y { (a, b) } else { (b, a) };
                let is_pinned = !room.shrink(1.0).contains(low);
                let at = low + (low - high).normalized() * vec2(line.size().x / 2.0 + 6.0, 13.0);
                let colour = if is_pinned { theme.text.0.gamma_multiply(presence) } else { faint };
                canvas.write(at, Align2::CENTER_CENTER, line, colour, is_pinned);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ticks: &Ticks) -> Vec<&str> {
        ticks.labelled.iter().map(|tick| tick.1.as_str()).collect()
    }

    #[test]
    fn ticks_fall_on_round_times_and_share_a_unit() {
        assert_eq!(labels(&ticks(0..1_600_000, 300_000.0)), ["0.0 ms", "0.5 ms", "1.0 ms", "1.5 ms"]);
        assert_eq!(labels(&ticks(7..41, 11.0)), ["20 ns", "40 ns"]);
    }

    #[test]
    fn far_into_a_trace_ticks_count_from_a_base() {
        let day = 86_400_000_000_000;
        let ticks = ticks(day + 2_003..day + 2_006, 0.4);
        assert_eq!((ticks.base, labels(&ticks)), (day + 2_000, vec!["+3 ns", "+4 ns", "+5 ns"]));
    }
}
