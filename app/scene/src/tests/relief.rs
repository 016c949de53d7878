//! The promises of a picture, for every measure on the terrain and on the grid.

use std::ops::Range;

use tracescape_analysis::measures::Measure;
use tracescape_formats::{Halo, Training};
use tracescape_shaders::Budget;

use super::*;
use crate::relief::{Height, Placement, SeenRelief};
use crate::selection::Selection;
use crate::view::{Move, Preset};

const MS: Nanos = 1_000_000;
const PLACEMENTS: [Placement; 2] = [Placement::Tracks, Placement::Grid];
const MEASURES: [Height; 5] = [Height::Load, Height::Wait, Height::Lateness, Height::Cost, Height::Change];

/// Each slice as its rank, time and name.
fn ranks_of(slices: impl IntoIterator<Item = (usize, Range<Nanos>, &'static str)>) -> Trace {
    let row = |(rank, time, name): (usize, Range<Nanos>, &str)| {
        format!("{name},{},{},rank {rank}\n", time.start, time.end - time.start)
    };
    read(
        &("name,start_ns,duration_ns,device\n".to_owned() + &slices.into_iter().map(row).collect::<String>()),
    )
}

/// Eight steps of 1 ms, in which each rank works for its share and then meets the others.
pub(super) fn stepping(ranks: usize, from: Nanos, share: impl Fn(usize) -> f64) -> Trace {
    let steps = (0..ranks).flat_map(|rank| (0..8).map(move |step| (rank, from + step * MS)));
    let slices = steps.flat_map(|(rank, start)| {
        let done = start + (share(rank) * MS as f64) as Nanos;
        [(rank, start..done, "solve"), (rank, done..start + MS, "MPI_Allreduce")]
    });
    ranks_of(slices.chain((from > 0).then_some((0, 0..0, "begin"))))
}

fn seen(picture: &Picture) -> &SeenRelief {
    picture.painted.visible.relief.as_ref().unwrap()
}

fn top_of(picture: &Picture, rank: usize, time: Nanos) -> Pos2 {
    let visible = &picture.painted.visible;
    let own = visible.box_of(TrackId::new(rank), Layer::Depth(0), &(time..time)).unwrap();
    visible.projection.project(own.centre().with_y(own.max.y)).unwrap()
}

fn with_slow_rank(ranks: usize, slow: usize, from: Nanos) -> Studio {
    let mut studio = Studio::new(stepping(ranks, from, |rank| if rank == slow { 0.9 } else { 0.6 }));
    studio.view.marking.second = Some(stepping(ranks, from, |_| 0.6).into());
    studio
}

/// The slow rank's value and the others'.
fn planted(height: Height, ranks: usize) -> [f32; 2] {
    match height {
        Height::Load => [0.9, 0.6],
        Height::Wait => [0.0, 0.3],
        // Its computation ends 0.3 ms after theirs, and takes 0.9 of a step.
        Height::Lateness => [0.27 * MS as f32, 0.0],
        Height::Cost => [0.3 * (ranks - 1) as f32, 0.0],
        _ => [-0.3, 0.0],
    }
}

#[test]
fn every_measure_stands_as_high_as_it_is_and_has_the_colour_of_its_scale() {
    let (mut studio, theme) = (with_slow_rank(16, 15, 0), Look::default().theme());
    for (height, placement) in MEASURES.into_iter().flat_map(|height| PLACEMENTS.map(|own| (height, own))) {
        let actions =
            [ViewAction::SetHeight(height), ViewAction::Place(placement), ViewAction::ViewFrom(Preset::Top)];
        let picture = studio.picture(actions);
        let ([slow, usual], relief) = (planted(height, 16), seen(&picture));
        for (rank, value) in [(15, slow), (5, usual)] {
            // Beside the middle, which may have a flag or a name.
            let pixel = picture.at(top_of(&picture, rank, 6 * MS)
                + if placement == Placement::Grid { vec2(18.0, 18.0) } else { vec2(0.0, 0.0) });
            let close = [0.85, 0.93, 1.0, 1.07]
                .into_iter()
                .any(|share| is_like(pixel, relief.colour(share * value, theme)));
            assert!(
                close,
                "{height:?} on {placement:?}: rank {rank} is {pixel:?}, not {:?}",
                relief.colour(value, theme)
            );
        }

        // From the front, the scene's outline against the sky is that of its highest site.
        let picture = studio.picture([ViewAction::ViewFrom(Preset::Front)]);
        let (relief, projection, rank) =
            (seen(&picture), &picture.painted.visible.projection, if slow > usual { 15 } else { 13 });
        let own =
            picture.painted.visible.box_of(TrackId::new(rank), Layer::Depth(0), &(6 * MS..6 * MS)).unwrap();
        let at = |value: f32| projection.project(own.centre().with_y(relief.scale.y(value).into())).unwrap();
        let (wanted, tolerance) =
            (at(slow.max(usual)), 0.15 * (at(relief.limits[0]).y - at(relief.limits[1]).y));
        let is_lit = |x: f32, y: i32| channels(picture.at(pos2(wanted.x + x, y as f32))).length() > 105.0;
        // The lowest of a few, since a flag may stand above it.
        let from = (wanted.y - 1.5 * tolerance) as i32;
        let outline =
            |x: f32| (from..SIZE[1] as i32 - 5).find(|&y| (y..y + 5).all(|y| is_lit(x, y))).unwrap();
        let outline = [-12.0, -7.0, 7.0, 12.0].map(outline).into_iter().max().unwrap() as f32;
        assert!(
            (outline - wanted.y).abs() <= tolerance,
            "{height:?} on {placement:?}: {outline}, not {}",
            wanted.y
        );
    }
}

#[test]
fn a_tenth_looks_like_a_tenth() {
    let mut studio = Studio::new(stepping(9, 0, |rank| [0.1, 0.5, 0.9][rank / 3]));
    for placement in PLACEMENTS {
        let picture = studio.picture([
            ViewAction::SetHeight(Height::Load),
            ViewAction::Place(placement),
            ViewAction::ViewFrom(Preset::Top),
        ]);
        for (rank, load) in [(1, 0.1), (4, 0.5), (7, 0.9)] {
            let (relief, at) = (seen(&picture), top_of(&picture, rank, 3 * MS));
            let spot = relief.spot(&picture.painted.visible.projection, at).unwrap();
            assert!(spot.place == rank && (spot.value - load).abs() < 0.01, "{placement:?}: {}", spot.value);
            let colour = relief.colour(load, Look::default().theme());
            assert!(
                picture.around(at, 15).filter(|&pixel| is_like(pixel, colour)).count() > 500,
                "{placement:?}: {load}"
            );
            assert_eq!(relief.limits, [0.0, 1.0]);
        }
    }
}

#[test]
fn one_odd_rank_among_thousands_shows_in_every_measure_layout_and_level() {
    const RANKS: usize = 3_000;
    let (mut studio, theme) = (with_slow_rank(RANKS, 2_991, 0), Look::default().theme());
    for (height, placement) in MEASURES.into_iter().flat_map(|height| PLACEMENTS.map(|own| (height, own))) {
        let actions =
            [ViewAction::SetHeight(height), ViewAction::Place(placement), ViewAction::ViewFrom(Preset::Top)];
        act(&mut studio.view, [ViewAction::FrameAll]);
        let (mut picture, mut merged) = (studio.picture(actions), Vec::new());
        for _ in 0..3 {
            // A trench shows at its rim.
            let (visible, relief) = (&picture.painted.visible, seen(&picture));
            let own = visible.box_of(TrackId::new(2_991), Layer::Depth(0), &(6 * MS..6 * MS)).unwrap();
            let rim = own.max.y.max(relief.scale.y(relief.spread.usual).into());
            let at = visible.projection.project(own.centre().with_y(rim)).unwrap();
            let [odd, usual] = planted(height, RANKS).map(|value| relief.colour(value, theme));
            let strongest = picture.around(at, 6).map(|pixel| ink(pixel, usual, odd)).fold(0.0, f32::max);
            assert!(
                strongest > 0.5,
                "{height:?} on {placement:?}, {} merged: {strongest}",
                relief.most_merged()
            );
            assert_eq!(relief.settled_grid().map_or(&relief.survey.odd, |grid| &grid.section.odd), &[2_991]);
            merged.push(relief.most_merged());
            picture = studio.picture([ViewAction::Move(Move::Approach { at, factor: 1.9 })]);
        }
        assert!(merged[0] > merged[2], "{merged:?}");
    }
}

#[test]
fn a_lone_nanosecond_a_hit_and_the_selection_show_at_every_zoom() {
    let ends = (0..40).flat_map(|rank| [(rank, 0..1, "first"), (rank, DAY / 2..DAY / 2 + 1, "last")]);
    let at = DAY / 4 + 12_345;
    let (mut studio, theme) =
        (Studio::new(ranks_of(ends.chain([(23, at..at + 1, "needle")]))), Look::default().theme());
    for placement in PLACEMENTS {
        act(
            &mut studio.view,
            [
                ViewAction::SetHeight(Height::Load),
                ViewAction::Place(placement),
                ViewAction::ViewFrom(Preset::Top),
            ],
        );
        for span in
            std::iter::successors(Some(DAY / 3), |span| Some(span / 4_321)).take_while(|&span| span > 8)
        {
            act(&mut studio.view, [ViewAction::Search(String::new()), ViewAction::Select(None)]);
            let picture = studio.look_at(at, span);
            let beside = if placement == Placement::Grid { vec2(12.0, 14.0) } else { vec2(0.0, 0.0) };
            let [own, other] = [23, 11].map(|rank| top_of(&picture, rank, at) + beside);
            let differs = picture.around(own, 3).filter(|&pixel| !is_like(pixel, picture.at(other))).count();
            assert!(differs > 10, "{placement:?}: it is lost in a span of {span}");
            for action in [
                ViewAction::Select(Some(Selection::Slice(slice_id(23, 0, 1)))),
                ViewAction::Search("needle".into()),
            ] {
                let picture = studio.picture([ViewAction::Select(None), action.clone()]);
                let is_marked =
                    picture.around(top_of(&picture, 23, at), 40).any(|pixel| is_like(pixel, theme.accent.0));
                assert!(is_marked, "{placement:?}: {action:?} in a span of {span}");
            }
        }
    }
}

#[test]
fn a_day_into_a_trace_every_measure_is_drawn_as_at_its_start() {
    // A whole number of tiles at every level that is used.
    let mut studios = [1 << 30, 1 << 46].map(|from| (with_slow_rank(16, 9, from), from));
    for (height, placement) in MEASURES.into_iter().flat_map(|height| PLACEMENTS.map(|own| (height, own))) {
        let [early, late] = studios.each_mut().map(|(studio, from)| {
            let playhead = ViewAction::PlacePlayhead(*from + 3 * MS + 600_000);
            act(&mut studio.view, [ViewAction::SetHeight(height), ViewAction::Place(placement), playhead]);
            studio.look_at(*from + 3 * MS + 600_000, 40)
        });
        let middle = early.painted.visible.projection.plot.center();
        let differing =
            early.around(middle, 110).zip(late.around(middle, 110)).filter(|(a, b)| !is_like(*a, *b)).count();
        assert!(differing < 30, "{height:?} on {placement:?}: {differing} pixels");
    }
}

#[test]
fn hurried_frames_never_wait_for_a_measure_and_end_in_the_same_picture() {
    let (mut patient, mut hurried) = (with_slow_rank(3_000, 77, 0), with_slow_rank(3_000, 77, 0));
    for (height, placement) in MEASURES.into_iter().zip(PLACEMENTS.into_iter().cycle()) {
        let actions = || [ViewAction::SetHeight(height), ViewAction::Place(placement), ViewAction::Zoom(1.7)];
        let wanted = patient.picture(actions());
        act(&mut hurried.view, actions());
        let quality = Quality { budget: Budget::Interactive, ..Quality::FILM };
        let frames = std::iter::repeat_with(|| {
            hurried.view.edit().advance(0.2);
            let picture = hurried.paint(quality);
            (picture.painted.is_complete && hurried.view.read().is_still()).then_some(picture)
        });
        let (frames, last) =
            frames.take(2_000).enumerate().find_map(|(nth, last)| Some((nth, last?))).unwrap();
        assert!(
            frames > 0 && wanted.pixels == last.pixels,
            "{height:?} on {placement:?}, after {frames} frames"
        );
    }
}

#[test]
fn the_default_is_the_measure_that_tells_most() {
    let (progress, mut stalled) = (&Progress::default(), Halo::new(64, 400, 1));
    stalled.delay = 12 * Halo::WORK;
    let training = Training::new(32, 8, 1);
    let cases = [
        (stepping(8, 0, |_| 0.6), None),
        (stepping(64, 0, |_| 0.6), Some((Measure::Load, None))),
        (stepping(64, 0, |rank| if rank == 9 { 0.2 } else { 0.6 }), Some((Measure::Load, Some(9)))),
        (training.trace(progress).unwrap(), Some((Measure::Load, Some(training.throttled())))),
        (stalled.trace(progress).unwrap(), Some((Measure::Cost, Some(stalled.planted().0)))),
    ];
    for (trace, expected) in cases {
        let picture = Studio::new(trace).picture([ViewAction::SwitchView]);
        let told = |seen: &SeenRelief| {
            (
                seen.relief().measure(),
                seen.survey.odd.first().and_then(|&place| seen.relief().site(place).rank),
            )
        };
        assert_eq!(picture.painted.visible.relief.as_ref().map(told), expected);
    }
    let picture = with_slow_rank(64, 9, 0).picture([ViewAction::SwitchView]);
    assert_eq!(seen(&picture).relief().measure(), Measure::Change);
}
