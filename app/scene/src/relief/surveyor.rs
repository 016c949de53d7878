//! Has what a view's relief needs worked out off the main thread, and keeps the last one up meanwhile.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::measures::{Board, Field, Measure};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::{Nanos, Progress, Trace};

use super::survey::{SPAN_CELLS, tiles_of};
use super::{Height, Relief, Section, Survey, choice, level_for};
use crate::aggregation::Aggregation;
use crate::colouring::Colouring;
use crate::document::Document;
use crate::layout::Layout;
use crate::selection::Selection;
use crate::unit::Unit;
use crate::view::{ViewMut, ViewRef};

/// The most cells across a stage that is longer than the span.
const STAGE_CELLS: usize = 384;
/// With fewer sites across the picture, their stacks can be read, and automatic height shows those.
const FEWEST_SITES: f64 = 14.0;
/// The tiles of up to so many sites are filled at once.
const FILLED_AT_ONCE: usize = 2_048;

/// What is drawn.
#[derive(Clone)]
pub struct Shown {
    pub survey: Arc<Survey>,
    /// Its tiles are still being filled.
    pub next: Option<Arc<Survey>>,
    /// Both are there while the floor is the grid.
    pub board: Option<Arc<Board>>,
    pub section: Option<Arc<Section>>,
}

/// The trace, a second one, the layout, and the measure unless it is to be chosen.
type Question = (Same<Trace>, Option<Same<Trace>>, Same<Layout>, Option<Measure>);

#[derive(Default)]
pub(crate) struct Surveyor {
    /// Of the whole range of work. It stands in for any other.
    whole: Memo<Question, Arc<Survey>>,
    detail: Memo<(Same<Relief>, u32, RangeInclusive<u64>), Arc<Survey>>,
    board: Memo<Same<Relief>, Arc<Board>>,
    section: Memo<(Same<Relief>, Range<Nanos>), Arc<Section>>,
    last_range: Option<Range<Nanos>>,
    /// The `whole` of what is shown, which lags while the last one sinks.
    standing: Option<Arc<Survey>>,
    /// The GPU had all its tiles after the last frame.
    pub has_filled: bool,
    /// From 0 to 1, while there is no relief of the wanted measure yet.
    pub progress: Option<f32>,
    pub failure: Option<String>,
}

/// None for the stack. The inner None leaves the measure to be chosen.
fn wanted(document: &Document, view: ViewRef) -> Option<Option<Measure>> {
    let (style, camera) = (view.style, &view.rig.target);
    let is_possible = style.height.lack(document.overview.has_ranks, view.marking.second.is_some()).is_none();
    let measure = style.height.measure().filter(|_| is_possible);
    // Whoever folds, groups, colours or hides slices wants to see them.
    let is_plain = view.aggregation() == Aggregation::default()
        && style.colouring == Colouring::Name
        && !view.search.hides;
    let is_automatic = style.height != Height::Stack && document.overview.is_crowd && is_plain;
    let may_have = camera.is_3d() && Unit::of(view.trace()) == Unit::Seconds;
    (may_have && (camera.is_grid() || measure.is_some() || is_automatic)).then_some(measure)
}

fn whole(
    (Same(trace), second, Same(layout), measure): Question,
    known: Option<Arc<Field>>,
    progress: &Progress,
) -> anyhow::Result<Arc<Survey>> {
    let second = second.map(|second| second.0);
    let relief = match (known, measure) {
        (Some(field), _) => Relief::new(field, &layout, progress)?,
        (None, Some(measure)) => {
            Relief::new(Field::new(trace, measure, second, progress)?.into(), &layout, progress)?
        }
        (None, None) => return Ok(choice::most_telling(&trace, second, &layout, progress)?.into()),
    };
    Ok(Survey::whole(relief, progress)?.into())
}

impl Surveyor {
    /// Gives the rig its relief, and has that rise or sink. False while something stands in.
    pub fn update(&mut self, document: &Document, view: &mut ViewMut, waits: bool, is_still: bool) -> bool {
        let (wanted, patience) = (wanted(document, view.read()), if waits { Duration::MAX } else { MOMENT });
        let is_answered = wanted.is_none_or(|measure| self.ask(view.read(), measure, patience));
        self.progress = (!is_answered).then(|| self.whole.progress());
        let outcome = self.whole.outcome().filter(|_| wanted.is_some());
        self.failure = outcome.and_then(|outcome| outcome.clone().err());
        let latest =
            outcome.and_then(|outcome| outcome.clone().ok()).filter(|own| !own.relief.shown.is_empty());

        let camera = &view.rig.target;
        let is_far = |own: &Arc<Survey>| own.relief.shown.len() as f64 >= FEWEST_SITES * camera.zoom.max(1.0);
        let latest = latest.filter(|own| camera.is_grid() || wanted != Some(None) || is_far(own));
        let measures = [&self.standing, &latest].map(|own| Some(own.as_ref()?.relief.measure()));
        // One measure sinks before another rises.
        let must_sink = measures[0] != measures[1] && view.rig.camera.relief > 0.5 && !is_still;
        view.rig.target.relief = if latest.is_none() {
            0.0
        } else if must_sink {
            0.5
        } else {
            1.0
        };
        if is_still {
            view.rig.camera.relief = view.rig.target.relief;
        }
        if !must_sink {
            self.standing = latest;
        }
        let Some(whole) = self.standing.clone() else {
            view.rig.show_relief(None);
            return is_answered;
        };
        let (shown, is_current) = self.shown(whole, view.read(), patience);
        view.rig.show_relief(Some(shown));
        is_answered && is_current && !must_sink
    }

    fn ask(&mut self, view: ViewRef, measure: Option<Measure>, patience: Duration) -> bool {
        let second = view.marking.second.clone().filter(|_| measure.is_none_or(|own| own == Measure::Change));
        let question =
            (Same(view.trace().clone()), second.map(Same), Same(view.rig.layout().clone()), measure);
        let has_same_field =
            |asked: &Question| (&asked.0, &asked.1, asked.3) == (&question.0, &question.1, question.3);
        let known = self.whole.latest().filter(|(asked, _)| has_same_field(asked));
        let (known, asked) = (known.map(|(_, own)| own.relief.field.clone()), question.clone());
        // An earlier state of a growing trace is seen through, or there would never be an answer.
        self.whole.cancel_unless(|running| {
            *running == question || running.0 != question.0 && patience < Duration::MAX
        });
        self.whole.ask(&question, patience, |progress| whole(asked, known, progress))
    }

    fn shown(&mut self, whole: Arc<Survey>, view: ViewRef, patience: Duration) -> (Shown, bool) {
        let (relief, usual, rig) = (whole.relief.clone(), whole.spread.usual, view.rig);
        let before = rig.relief.as_ref().filter(|own| Arc::ptr_eq(&own.survey.relief, &relief));
        let is_grid = rig.camera.grid > 0.0 || rig.target.grid > 0.0;
        let playhead = view.playback.playhead.map(|moment| moment.nanos).filter(|_| is_grid);
        let mut time = rig.projection(&rig.camera).time();
        if let Some(at) = playhead.filter(|at| !time.contains(at)) {
            time = at..at + 1;
        }

        let span = 0..rig.camera.span as Nanos;
        let level = level_for(&span, SPAN_CELLS).max(level_for(&time, STAGE_CELLS)).min(whole.level);
        // A little around the view is got ready too, so that a pan finds it there.
        let spare = if patience == Duration::MAX { 0 } else { (time.end - time.start) / 6 };
        let tiles = tiles_of(&relief, level, &(time.start - spare..time.end.saturating_add(spare)));
        let mut is_current = true;
        let latest = if level == whole.level {
            Some(whole.clone())
        } else {
            let question = (Same(relief.clone()), level, tiles.clone());
            let (relief, earlier) = (relief.clone(), self.detail.answer().cloned());
            self.detail.cancel_unless(|running| {
                *running == question || patience < Duration::MAX && running.1.abs_diff(level) < 3
            });
            is_current = self.detail.ask(&question, patience, move |progress| {
                Ok(Survey::new(relief, level, tiles, earlier.as_deref(), progress)?.into())
            });
            self.detail
                .answer()
                .filter(|own| Arc::ptr_eq(&own.relief, &whole.relief) && own.covers(&time))
                .cloned()
        };
        let last = before.map(|own| own.survey.clone()).filter(|own| own.covers(&time)).unwrap_or(whole);
        let is_filled = |next: &Arc<Survey>| {
            let was_next = before.and_then(|own| own.next.as_ref()).is_some_and(|own| Arc::ptr_eq(own, next));
            was_next && self.has_filled || Arc::ptr_eq(next, &last)
        };
        let is_quick =
            patience == Duration::MAX || relief.shown.len() <= FILLED_AT_ONCE || rig.camera.grid == 1.0;
        let (survey, next) = match latest {
            Some(next) if is_quick || is_filled(&next) => (next, None),
            next => (last, next),
        };
        is_current &= next.is_none();

        let (mut board, mut section) = (None, None);
        if is_grid {
            let (question, own) = (Same(relief.clone()), relief.clone());
            is_current &=
                self.board.ask(&question, patience, move |progress| Ok(own.board(progress)?.into()));
            board = self.board.answer().filter(|_| self.board.answers(&question)).cloned();
            section = Some(match playhead {
                Some(at) => survey.section(at, usual).into(),
                None => self.over_range(&relief, view, patience, &mut is_current),
            });
        }
        (Shown { survey, next, board, section }, is_current)
    }

    /// Of the selected range, or else of the time in view.
    fn over_range(
        &mut self,
        relief: &Arc<Relief>,
        view: ViewRef,
        patience: Duration,
        is_current: &mut bool,
    ) -> Arc<Section> {
        let time =
            if let Some(Selection::Range(time)) = view.selection() { time.clone() } else { view.rig.time() };
        let work = relief.work();
        let [start, end] = [time.start, time.end].map(|edge| edge.clamp(work.start, work.end));
        let (question, own) = ((Same(relief.clone()), start..end), relief.clone());
        self.section.cancel_unless(|running| *running == question);
        // A pass over the slices is not begun for a range that changes with every frame.
        let has_stopped =
            self.last_range.replace(start..end) == Some(start..end) || patience == Duration::MAX;
        let is_exact = (has_stopped || self.section.answers(&question))
            && self.section.ask(&question, patience, move |progress| match start..end {
                time if time == *own.work() => Ok(Section::estimate(&own, &time).into()),
                time => Ok(Section::exact(&own, &time, progress)?.into()),
            });
        *is_current &= is_exact;
        let exact = self.section.answer().filter(|_| is_exact).cloned();
        exact.unwrap_or_else(|| Section::estimate(relief, &(start..end)).into())
    }
}
