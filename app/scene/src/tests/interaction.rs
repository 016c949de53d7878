use glam::DVec3;

use super::*;
use crate::aggregation::{Grouping, Stack, TimeLevel};
use crate::arrangement::{Sorting, TrackChange};
use crate::colouring::Colouring;
use crate::picking::{Target, pick};
use crate::selection::Selection;
use crate::view::PlaceAction::{Add, Back, Forward, Remove, VisitNext};
use crate::view::{Extent, Move, Preset};

fn visible(view: &mut View) -> VisibleSet {
    view.rig.visible(view.rig.camera, &view.style, MAX_VISIBLE_TILES)
}

fn picked(view: &mut View, at: Pos2) -> Option<Selection> {
    match pick(&visible(view), &view.rig.trace, at, false)? {
        Target::Selectable(selection) => Some(selection),
        Target::Counter { .. } => None,
    }
}

#[test]
fn a_move_takes_the_same_course_at_any_frame_rate() {
    let after = |frames: u32| {
        let mut view = view_of(generated(2_000, 8));
        view.edit().apply(ViewAction::Move(Move::ZoomTime { at: pos2(700.0, 200.0), factor: 50.0 }));
        view.edit().apply(ViewAction::SwitchView);
        (0..frames).for_each(|_| view.edit().advance(0.12 / f64::from(frames)));
        view.rig.camera
    };
    let (slow, fast) = (after(2), after(48));
    assert!(slow.solidity > 0.0 && slow.solidity < 1.0);
    assert!(
        (slow.span / fast.span - 1.0).abs()
            + (slow.solidity - fast.solidity).abs()
            + slow.centre.since(fast.centre).abs() / fast.span
            < 1e-6
    );
}

#[test]
fn zooming_from_a_day_to_nanoseconds_keeps_the_time_under_the_pointer() {
    let mut view = view_of(trace_of([(0, 0, DAY, "day")]));
    let at = pos2(812.0, 90.0);
    let time_at =
        |view: &mut View| visible(view).projection.axis.time(visible(view).projection.ray(at).origin.x);
    let start = time_at(&mut view);
    for _ in 0..60 {
        view.edit().apply(ViewAction::Move(Move::ZoomTime { at, factor: 2.0 }));
        view.edit().advance(0.016);
        assert!(time_at(&mut view).abs_diff(start) <= 1);
    }
    view.edit().advance(5.0);
    assert!(view.read().is_still() && view.rig.camera.span == 8.0);
}

#[test]
fn approaching_keeps_the_slice_under_the_pointer_and_looking_keeps_the_eye() {
    let mut view =
        view_of(trace_of((0..4).flat_map(|tid| (0..10).map(move |index| (tid, index * 1_000, 900, "a")))));
    act(&mut view, [ViewAction::SwitchView]);
    let seen = visible(&mut view);
    let at = screen_point(&seen, 1, 0, seen.projection.axis.x(7_450), 0.5);
    for _ in 0..12 {
        act(&mut view, [ViewAction::Move(Move::Approach { at, factor: 1.4 })]);
        assert_eq!(picked(&mut view, at), Some(Selection::Slice(slice_id(1, 0, 7))));
    }
    let eye = |view: &mut View| {
        let projection = visible(view).projection;
        projection.eye() - dvec3(projection.axis.x(0), projection.y(0.0), projection.z(0.0, 0.0))
    };
    let before = eye(&mut view);
    act(&mut view, [ViewAction::Move(Move::Look(vec2(40.0, 25.0)))]);
    assert!(eye(&mut view).distance(before) < 0.01);
}

#[test]
fn picking_finds_the_slice_that_is_drawn_there_in_both_views() {
    let nested = |tid: u32| {
        (0..8).flat_map(move |index| {
            [(tid, index * 1_000, 800, "outer"), (tid, index * 1_000 + 200, 400, "inner")]
        })
    };
    let mut view = view_of(trace_of((0..3).flat_map(nested)));
    for action in [ViewAction::FrameAll, ViewAction::SwitchView] {
        act(&mut view, [action]);
        let seen = visible(&mut view);
        for (track, index) in (0..3).flat_map(|track| (0..8).map(move |index| (track, index))) {
            let point = |depth: u32, offset: Nanos| {
                let x = seen.projection.axis.x(index as Nanos * 1_000 + offset);
                screen_point(&seen, track, depth, x, 0.5)
            };
            assert_eq!(picked(&mut view, point(0, 100)), Some(Selection::Slice(slice_id(track, 0, index))));
            assert_eq!(picked(&mut view, point(1, 400)), Some(Selection::Slice(slice_id(track, 1, index))));
            assert!(view.rig.camera.is_3d() || picked(&mut view, point(1, 700)).is_none());
        }
    }
    // From the front, the nearest tower hides those behind it.
    act(&mut view, [ViewAction::ViewFrom(Preset::Front)]);
    let seen = visible(&mut view);
    let hidden = screen_point(&seen, 1, 0, seen.projection.axis.x(4_400), 0.2);
    assert!(matches!(picked(&mut view, hidden), Some(Selection::Slice(id)) if id.track.index() == 2));
}

#[test]
fn a_cell_tells_what_it_holds_and_going_into_it_shows_single_slices() {
    let mut view = view_of(trace_of(
        (0..100_000).map(|index| (0, index * 16, 12, if index % 4 == 0 { "rare" } else { "common" })),
    ));
    let seen = visible(&mut view);
    let cell = picked(&mut view, screen_point(&seen, 0, 0, 0.0, 0.5)).unwrap();
    let range_summary =
        cell.summary(&view.rig.trace, (&[], &Default::default()), &Progress::default()).unwrap();
    let names: Vec<_> = range_summary
        .names
        .iter()
        .map(|name| (view.rig.trace.name(name.label), name.count, name.time))
        .collect();
    assert_eq!(
        (seen.level, range_summary.events, names),
        (11, 128, vec![("common", 96, 1_152.0), ("rare", 32, 384.0)])
    );

    act(&mut view, [ViewAction::GoTo(cell)]);
    let seen = visible(&mut view);
    assert!(matches!(picked(&mut view, screen_point(&seen, 0, 0, 0.0, 0.5)), Some(Selection::Slice(_))));
}

#[test]
fn switching_views_keeps_the_time_and_the_selection_in_sight() {
    let mut view = view_of(generated(50_000, 64));
    let selection = Selection::Slice(slice_id(50, 1, 30));
    act(&mut view, [ViewAction::GoTo(selection.clone())]);
    let (centre, span) = (view.rig.camera.centre, view.rig.camera.span);
    for _ in 0..2 {
        act(&mut view, [ViewAction::SwitchView]);
        let seen = visible(&mut view);
        assert!(seen.projection.plot.contains(screen_point(&seen, 50, 1, 0.0, 0.5)));
        assert_eq!(
            (view.rig.camera.centre, view.rig.camera.span, view.read().selection()),
            (centre, span, Some(&selection))
        );
    }
}

#[test]
fn tiles_cover_each_strip_without_gaps_and_get_coarser_with_distance() {
    let mut view = view_of(generated(5_000, 8));
    let along_time =
        [Move::Approach { at: pos2(500.0, 300.0), factor: 6.0 }, Move::Orbit(vec2(220.0, -60.0))];
    act(&mut view, [ViewAction::SwitchView].into_iter().chain(along_time.map(ViewAction::Move)));
    let seen = visible(&mut view);
    let mut coarsens = false;
    for strip in &seen.strips {
        let (tiles, time) = (&strip.tiles, seen.projection.time_of(&strip.x()));
        assert!(tiles.windows(2).all(|pair| pair[0].time().end == pair[1].time().start));
        assert!(tiles[0].time().start <= time.start + 1 && tiles[tiles.len() - 1].time().end >= time.end - 2);
        coarsens |= tiles[tiles.len() - 1].level >= tiles[0].level + 2;
    }
    assert!(coarsens);
}

#[test]
fn thin_rows_merge_by_themselves_and_no_track_is_lost() {
    let mut view = view_of(generated(100_000, 3_000));
    for actions in [
        vec![],
        vec![ViewAction::SetGrouping(Grouping::Queue)],
        vec![ViewAction::SetStack(Stack::All)],
        vec![ViewAction::SwitchView],
    ] {
        act(&mut view, actions);
        let seen = visible(&mut view);
        assert!(
            seen.strips.iter().flat_map(|seen| seen.strip.places()).eq(0..3_000),
            "{:?}",
            view.read().aggregation()
        );
        let lanes: Vec<_> = seen.strips.iter().flat_map(|seen| &seen.lanes).collect();
        assert!(
            lanes.len() < 1_500
                && lanes
                    .iter()
                    .all(|lane| (lane.bounds.max - lane.bounds.min).with_x(0.0).max_element() >= 0.99)
        );
    }
    act(&mut view, [ViewAction::SwitchView, ViewAction::Spread(1e4)]);
    assert!(visible(&mut view).strips.iter().all(|seen| seen.strip.tracks().len() <= 1));
}

#[test]
fn stepping_through_hits_visits_each_in_time_order_and_goes_round() {
    let mut view = view_of(trace_of([
        (0, 30, 5, "hit c"),
        (1, 10, 5, "hit a"),
        (0, 0, 5, "miss"),
        (2, 10, 5, "Hit b"),
        (1, 11, 1, "miss"),
    ]));
    view.edit().apply(ViewAction::Search("hit".to_owned()));
    let mut step = |action: ViewAction| {
        act(&mut view, [action]);
        let Some(&Selection::Slice(id)) = view.read().selection() else { panic!() };
        view.rig.trace.name(view.rig.trace.slice(id).label).to_owned()
    };
    assert_eq!([const { ViewAction::NextHit }; 4].map(&mut step), ["hit a", "Hit b", "hit c", "hit a"]);
    assert_eq!([const { ViewAction::PreviousHit }; 3].map(&mut step), ["hit c", "Hit b", "hit a"]);
}

fn random_action(rng: &mut fastrand::Rng, view: &mut View) -> ViewAction {
    let at = pos2(rng.f32() * SIZE[0] as f32, rng.f32() * SIZE[1] as f32);
    let (by, factor) = (vec2(rng.f32() - 0.5, rng.f32() - 0.5) * 900.0, (rng.f64() * 14.0 - 6.0).exp());
    let moves = [
        Move::ZoomTime { at, factor },
        Move::ScaleRows { at, factor },
        Move::Approach { at, factor },
        Move::Pan(by),
        Move::Orbit(by),
        Move::Look(by),
        Move::Fly(DVec3::new(by.x.into(), rng.f64() * 300.0 - 150.0, by.y.into()) * 3.0),
        Move::Jump(vec2(rng.f32(), rng.f32())),
    ];
    let selection = picked(view, at);
    let some: Vec<_> =
        (0..view.rig.trace.tracks().len()).filter(|_| rng.u8(..4) == 0).map(TrackId::new).collect();
    let changes = [
        TrackChange::Pin(some.iter().take(3).copied().collect()),
        TrackChange::Unpin(some.clone()),
        TrackChange::Hide(some),
        TrackChange::TogglePin,
        TrackChange::HideSelected,
        TrackChange::ShowAll,
        TrackChange::Sort(rng.choice(Sorting::ALL).unwrap()),
    ];
    let others = [
        ViewAction::SwitchView,
        ViewAction::ViewFrom(*rng.choice(&[Preset::Top, Preset::Front]).unwrap()),
        ViewAction::Spread(factor),
        ViewAction::FrameAll,
        ViewAction::FrameSelection,
        selection.clone().map_or(ViewAction::NextHit, ViewAction::GoTo),
        ViewAction::Select(selection),
        ViewAction::Select(Some(Selection::Range(0..view.rig.trace.duration() / 2 + 1))),
        ViewAction::ToggleIsolation,
        ViewAction::Finer,
        ViewAction::Coarser,
        ViewAction::SetTime(TimeLevel::Fixed(rng.u32(..=62))),
        ViewAction::ToggleRaw,
        ViewAction::NextGrouping,
        ViewAction::Fold,
        ViewAction::Unfold,
        ViewAction::Search(rng.alphabetic().to_string()),
        ViewAction::Search(
            rng.choice(["", "dur>2us", "depth=1", "-track:1 dur<1ms", "arg:1", "~("]).unwrap().into(),
        ),
        ViewAction::Spotlight(rng.choice(["", "e", "dur<9us"]).unwrap().into()),
        ViewAction::ToggleHiding,
        ViewAction::ColourBy(rng.choice(Colouring::ALL).unwrap()),
        ViewAction::Tracks(rng.choice(changes).unwrap()),
        ViewAction::Places(rng.choice([Add, Back, Forward, VisitNext, Remove(1)]).unwrap()),
        ViewAction::Analyse(rng.choice([Extent::All, Extent::InView, Extent::Selection]).unwrap()),
        ViewAction::PreviousHit,
    ];
    rng.choice(moves.map(ViewAction::Move).into_iter().chain(others).collect::<Vec<_>>()).unwrap()
}

#[test]
fn no_sequence_of_actions_breaks_the_picture_of_any_trace() {
    let traces = [
        generated(20_000, 40),
        read(r#"{"ph":"i","name":"only an instant","ts":5}"#),
        read(
            r#"{"ph":"C","name":"only a counter","ts":5,"args":{"v":1e308}} {"ph":"C","name":"only a counter","ts":9,"args":{"v":-1e308}}"#,
        ),
        read(
            r#"{"ph":"B","name":"","ts":-576460752303423} {"ph":"X","name":"the longest trace","ts":4611686018427386,"dur":1}"#,
        ),
        trace_of((0..3_000).map(|depth| (0, depth, 9_000 - 2 * depth, "deep"))),
    ];
    let mut rng = fastrand::Rng::with_seed(11);
    for trace in traces {
        let mut studio = Studio::new(trace);
        for step in 0..700 {
            let action = random_action(&mut rng, &mut studio.view);
            studio.view.edit().apply(action.clone());
            studio.view.edit().advance(rng.f64() * 0.3);
            if rng.u8(..30) == 0 {
                studio.view.rig.resize(Room {
                    pixels: *rng.choice(&[[1, 1], [90, 700], SIZE, SIZE]).unwrap(),
                    pixels_per_point: *rng.choice(&[1.0, 1.5]).unwrap(),
                });
            }
            assert!(
                visible(&mut studio.view).projection.clip_from_scene().is_finite(),
                "step {step}: {action:?}"
            );
            if step % 10 == 0 {
                studio.paint(Quality::interactive(&GPU, false));
            }
        }
        studio.view.edit().advance(10.0);
        assert!(studio.view.read().is_still());
    }
}

#[test]
fn a_linked_view_has_the_leaders_time_and_search_though_the_runs_differ_in_length() {
    let (mut short, mut long) = (
        view_of(trace_of((0..3).map(|tid| (tid, 0, 1_000, "a")))),
        view_of(trace_of([(0, 0, 10, "a"), (0, 2_990, 10, "b")])),
    );
    short.rig.reach_to(3_000);
    long.rig.reach_to(1_000);
    assert_eq!(
        (short.rig.target.centre.nanos, short.rig.target.span),
        (long.rig.target.centre.nanos, long.rig.target.span)
    );
    act(&mut long, [ViewAction::Search("b".into()), ViewAction::NextHit]);
    short.edit().look_like(long.read(), -2_500);
    short.rig.stand_like(&long.rig, -2_500);
    assert_eq!(
        (short.rig.target.centre.nanos, short.rig.target.span),
        (long.rig.target.centre.nanos - 2_500, long.rig.target.span)
    );
    assert!(!short.search.marked.accepts_label(short.rig.trace.slice(slice_id(0, 0, 0)).label));
}
