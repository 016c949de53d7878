//! A training run's steps, in a band of their own under the flat view's ruler. In their thread
//! they may lie under any number of Python frames.

use std::ops::Range;

use egui::{Align2, Pos2, Rect, Shape, pos2};
use tracescape_analysis::steps;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::{Slice, SliceId, Trace, text};

use super::canvas::{Canvas, Stage};
use super::layer::{Pick, SceneLayer};
use crate::fonts::{medium, regular};
use crate::layout::titles::MARGIN;
use crate::projection::{HEADER, RULER, STEPS};
use crate::readout::Readout;
use crate::selection::Selection;
use crate::view::ViewRef;
use crate::visible::VisibleSet;

#[derive(Default)]
pub(super) struct Steps {
    /// Those of the first rank, in order.
    steps: Memo<Same<Trace>, Vec<(SliceId, Slice)>>,
    drawn: Vec<(Rect, SliceId)>,
}

impl SceneLayer for Steps {
    fn prepare(&mut self, stage: &Stage, _: &mut Readout) -> bool {
        let trace = stage.view.trace().clone();
        !stage.visible.projection.screen.has_steps
            || self.steps.ask(&Same(trace.clone()), stage.patience(), move |progress| {
                Ok(steps::of_first_rank(&trace, progress)?)
            })
    }

    fn draw(&mut self, canvas: &mut Canvas) {
        self.drawn.clear();
        let (projection, theme, presence) = (canvas.projection, canvas.theme, canvas.presence());
        let known =
            self.steps.latest().filter(|(asked, _)| std::ptr::eq(&*asked.0, canvas.trace) && !canvas.is_3d());
        let Some((_, steps)) = known else { return };
        let (plot, axis, top) = (projection.plot, &projection.axis, HEADER + RULER);
        let title = canvas.line("Steps", medium(12.0), 100.0);
        canvas.write(
            pos2(MARGIN, top + STEPS / 2.0 - 1.0),
            Align2::LEFT_CENTER,
            title,
            theme.text.0.gamma_multiply(presence),
            false,
        );
        let Range { start: mut from, end } = projection.time();
        while let Some(&(id, step)) =
            steps.get(steps.partition_point(|(_, step)| step.end <= from)).filter(|own| own.1.start < end)
        {
            let [left, right] = [step.start, step.end]
                .map(|time| plot.x_range().clamp(plot.center().x + axis.x(time) as f32));
            let rect = Rect::from_x_y_ranges(left..=(right - 2.0).max(left + 1.0), top..=top + STEPS - 3.0);
            canvas.over(Shape::rect_filled(rect, 3.0, theme.raised.0.gamma_multiply(presence)));
            self.drawn.push((rect, id));
            let name = canvas.trace.name(step.label);
            let mut x = rect.left() + 6.0;
            let number = name.rfind('#').map_or(name, |at| &name[at..]).to_owned();
            for (words, ink) in [(number, theme.text.0), (text::time(step.duration()), theme.faint_text.0)] {
                let line = Some(canvas.line(words, regular(11.5), 120.0))
                    .filter(|line| x + line.size().x + 3.0 <= rect.right());
                let written = line.and_then(|line| {
                    canvas.write(
                        pos2(x, rect.center().y),
                        Align2::LEFT_CENTER,
                        line,
                        ink.gamma_multiply(presence),
                        false,
                    )
                });
                let Some(written) = written else { break };
                x = written.right() + 7.0;
            }
            from = step.end.max(axis.time(axis.x(from) + 3.0)).max(from + 1);
        }
    }

    fn pick(&self, at: Pos2, view: ViewRef, _: &VisibleSet) -> Option<Pick> {
        let &(_, id) = self.drawn.iter().find(|(rect, _)| rect.contains(at))?;
        let step = view.trace().slice(id);
        let words =
            format!("{}, {}", text::printable(view.trace().name(step.label)), text::time(step.duration()));
        Some(Pick::Reading { words, selection: Selection::Slice(id) })
    }
}
