//! What the colours stand for, or the names that cover most of the view, along the foot of the picture.

use std::cmp::Reverse;

use egui::{Align2, Pos2, Rect, Shape, pos2, vec2};
use rustc_hash::FxHashMap;
use tracescape_analysis::filter::Query;
use tracescape_core::paging::RowView;
use tracescape_core::remote::Probes;
use tracescape_core::{LabelId, Nanos, text};
use tracescape_shaders::STRAGGLER_TRACKS;

use super::canvas::Canvas;
use super::layer::{Pick, SceneLayer};
use crate::colouring::Shade;
use crate::fonts::regular;
use crate::projection::FOOTER;
use crate::view::{ViewAction, ViewRef};
use crate::visible::VisibleSet;

const PROBES_A_LANE: u64 = 24;
const MAX_LANES: usize = 96;
const MAX_NAMES: usize = 24;
const SWATCH: f32 = 9.0;
const GAP: f32 = 14.0;

/// Most area first, by a grid of probes. The grid is fixed to the trace, so a pan leaves it be.
fn leading_names(canvas: &Canvas, prober: &mut Probes) -> Vec<LabelId> {
    prober.begin_frame();
    let strips = canvas.visible.strips.iter();
    let lanes =
        strips.flat_map(|seen| seen.lanes.iter().filter_map(move |lane| Some((seen, lane.slices()?))));
    let lanes: Vec<_> = lanes.collect();
    let mut probes: FxHashMap<LabelId, u32> = FxHashMap::default();
    for (seen, lane) in lanes.iter().step_by(lanes.len().div_ceil(MAX_LANES).max(1)) {
        let time = canvas.projection.time_of(&seen.x());
        let step = (time.end.abs_diff(time.start) / PROBES_A_LANE).next_power_of_two() as Nanos;
        for probe in time.start / step..=time.end / step {
            let row = canvas.trace.track(lane.tracks.get(probe as usize % lane.tracks.len())).row(lane.layer);
            // Scattered within its step: a digest has each bin's names in one order.
            let at = (probe * step
                + ((probe as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32) as Nanos & (step - 1)))
                .clamp(time.start, time.end);
            let view = RowView::new(row, seen.level_at(at));
            if let Some(label) = prober.label_at(canvas.trace, &canvas.visible.fetcher, view, at) {
                *probes.entry(canvas.trace.namesake(label)).or_default() += 1;
            }
        }
    }
    let kept = canvas.view.search.hiding().unwrap_or_default();
    let mut names: Vec<_> = probes.into_iter().filter(|&(label, _)| kept.accepts_label(label)).collect();
    names.sort_by_key(|&(label, probes)| (Reverse(probes), label));
    names.into_iter().take(MAX_NAMES).map(|(label, _)| label).collect()
}

#[derive(Default)]
pub(super) struct Legend {
    entries: Vec<(Rect, Shade)>,
    probes: Probes,
}

impl SceneLayer for Legend {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (screen, theme) = (canvas.projection.screen.rect(), canvas.theme);
        let (y, mut right) = (screen.bottom() - FOOTER / 2.0, screen.right() - 12.0);
        if canvas.stage.is_captioned {
            let hidden = canvas.view.layout().arrangement.hidden.len() as u64;
            let (caption, colour) = match canvas.readout.caveat() {
                Some(caveat) => (caveat, theme.warning.0),
                None if hidden > 0 => (
                    format!("{}, {} hidden", canvas.readout.summary(), text::counted(hidden, "track")),
                    theme.faint_text.0,
                ),
                None => (canvas.readout.summary(), theme.faint_text.0),
            };
            let line = canvas.line(caption, regular(11.5), screen.width() / 2.0);
            right = canvas
                .write(pos2(right, y), Align2::RIGHT_CENTER, line, colour, false)
                .map_or(right, |rect| rect.left() - 2.0 * GAP);
        }
        let hits = canvas.view.search.is_on().then_some(("found", theme.accent.0));
        let has_stragglers =
            canvas.visible.strips.iter().any(|seen| seen.strip.places().len() >= STRAGGLER_TRACKS);
        let marked = match (&canvas.visible.relief, has_stragglers) {
            (Some(_), _) => "a call of unusual length",
            (None, true) => "outlier or straggler",
            (None, false) => "outlier",
        };
        for (meaning, colour) in [(marked, theme.outlier.0)].into_iter().chain(hits) {
            let line = canvas.line(meaning, regular(11.5), 140.0);
            if let Some(rect) =
                canvas.write(pos2(right, y), Align2::RIGHT_CENTER, line, theme.faint_text.0, false)
            {
                let mark = Rect::from_min_size(pos2(rect.left() - SWATCH - 5.0, y - 1.5), vec2(SWATCH, 3.0));
                canvas.over(Shape::rect_filled(mark, 0.0, colour));
                right = mark.left() - GAP;
            }
        }

        self.entries.clear();
        if let Some(seen) = &canvas.visible.relief {
            return super::scale::draw_ramp(canvas, seen, right);
        }
        let mut room = right - 12.0;
        let listed = canvas.visible.styling.as_ref().map_or(&[][..], |styling| &styling.legend);
        let of_name = |name: &str| Shade {
            colour: canvas.view.look().colour_of(name),
            title: name.to_owned(),
            query: Query::exactly("name", name),
        };
        let shades: Vec<Shade> = match listed {
            [] => leading_names(canvas, &mut self.probes)
                .into_iter()
                .map(|label| of_name(canvas.trace.name(label)))
                .collect(),
            listed => listed.iter().take(MAX_NAMES).cloned().collect(),
        };
        let short_names = &canvas.stage.document.overview.short_names;
        let lines = shades.into_iter().map(|shade| {
            let width = if short_names.told_apart(&shade.title).is_some() { 300.0 } else { 180.0 };
            let line = canvas.name(&shade.title, regular(11.5), width);
            (shade, line)
        });
        let mut fitting: Vec<_> = lines
            .take_while(|(_, line)| {
                room -= SWATCH + 5.0 + line.size().x + GAP;
                room >= 0.0
            })
            .collect();
        // By name, so that entries keep their order while the view moves.
        if listed.is_empty() {
            fitting.sort_by_key(|(_, line)| line.text().to_lowercase());
        }
        let mut x = 12.0;
        for (shade, line) in fitting {
            let swatch = Rect::from_min_size(pos2(x, y - SWATCH / 2.0), vec2(SWATCH, SWATCH));
            let (at, colour) = (pos2(swatch.right() + 5.0, y), theme.text.0.gamma_multiply(0.85));
            let Some(rect) = canvas.write(at, Align2::LEFT_CENTER, line, colour, false) else { break };
            canvas.over(Shape::rect_filled(swatch, 2.0, shade.colour));
            self.entries.push((rect.union(swatch), shade));
            x = rect.right() + GAP;
        }
    }

    fn pick(&self, at: Pos2, view: ViewRef, _: &VisibleSet) -> Option<Pick> {
        let (_, shade) = self.entries.iter().find(|(rect, _)| rect.expand(3.0).contains(at))?;
        let wanted = if view.search.spotlight == shade.query { "" } else { &shade.query };
        let tip = format!("{}\nClick to mark these.", text::short_name(&shade.title));
        Some(Pick::Control { tip, action: ViewAction::Spotlight(wanted.to_owned()), tracks: None })
    }
}
