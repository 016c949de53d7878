//! The 3D camera, guided flights, and what hides what.

use tracescape_analysis::filter::Scope;
use tracescape_analysis::findings::findings;
use tracescape_formats::Halo;

use super::relief::stepping;
use super::*;
use crate::relief::{Height, Placement};
use crate::selection::Selection;
use crate::view::{Move, Preset, Sight};

#[test]
fn no_flight_leaves_the_trace_out_of_the_picture() {
    let mut rng = fastrand::Rng::with_seed(4);
    for start in [
        ViewAction::SetHeight(Height::Stack),
        ViewAction::SetHeight(Height::Load),
        ViewAction::Place(Placement::Grid),
    ] {
        let mut studio = Studio::new(stepping(100, 0, |_| 0.6));
        studio.picture([start.clone()]);
        for _ in 0..25 {
            let [x, y, z] = [(); 3].map(|()| (rng.f32() - 0.5) * 600.0);
            let moves = [
                Move::Fly(glam::vec3(x, y, z).as_dvec3()),
                Move::Fly(dvec3(0.0, 0.0, 300.0)),
                Move::Look(vec2(x, y)),
                Move::Pan(vec2(x, y)),
            ];
            let held = moves[rng.usize(..moves.len())];
            let picture = studio.picture(vec![ViewAction::Move(held); 30]);
            let coloured = picture
                .around(picture.painted.visible.projection.plot.center(), 240)
                .filter(|pixel| channels(*pixel).length() > 110.0);
            assert!(coloured.count() > 500, "{start:?}, then {held:?}: {:?}", studio.view.rig.camera);
        }
    }
}

#[test]
fn a_flung_camera_goes_on_as_far_at_any_frame_rate_and_stops() {
    let turned = [0.004, 0.1].map(|seconds| {
        let mut view = view_of(generated(1_000, 4));
        act(&mut view, [ViewAction::SwitchView]);
        let before = view.rig.camera.yaw;
        view.edit().apply(ViewAction::Coast(Move::Orbit(vec2(400.0, 0.0))));
        (0..(3.0 / seconds) as usize).for_each(|_| view.edit().advance(seconds));
        assert!(view.read().is_still());
        view.rig.camera.yaw - before
    });
    assert!(turned[0] > 0.2 && (turned[0] - turned[1]).abs() < 0.01, "{turned:?}");
}

/// A low slice behind a wall of them, with a flow from it along the wall's back.
fn behind_a_wall() -> Studio {
    let wall = (0..9).map(|depth| {
        format!(r#"{{"ph":"X","name":"wall","pid":1,"tid":2,"ts":{depth},"dur":{}}}"#, 1_000 - 2 * depth)
    });
    let rest = [
        r#"{"ph":"X","name":"low","pid":1,"tid":1,"ts":400,"dur":40},{"ph":"s","id":1,"name":"f","cat":"f","pid":1,"tid":1,"ts":420}"#,
        r#"{"ph":"X","name":"low","pid":1,"tid":1,"ts":520,"dur":40},{"ph":"f","bp":"e","id":1,"name":"f","cat":"f","pid":1,"tid":1,"ts":540}"#,
    ];
    Studio::new(read(&format!(
        "[{}]",
        rest.map(str::to_owned).into_iter().chain(wall).collect::<Vec<_>>().join(",")
    )))
}

#[test]
fn a_tower_hides_a_flow_but_fades_before_the_selection() {
    let mut studio = behind_a_wall();
    for (preset, shows) in [(Preset::Top, true), (Preset::Front, false)] {
        let [without, with] = [0, 1].map(|_| {
            let picture = studio.picture([ViewAction::ViewFrom(preset)]);
            act(&mut studio.view, [ViewAction::ToggleFlows]);
            picture
        });
        let between = with.point(0, 0, 480_000, 1.0);
        assert_eq!(without.around(between, 30).ne(with.around(between, 30)), shows, "{preset:?}");
    }
    for is_rich in [true, false] {
        let [plain, selected] = [None, Some(Selection::Slice(slice_id(0, 0, 0)))].map(|selection| {
            act(&mut studio.view, [ViewAction::Select(selection)]);
            studio.paint(Quality { is_rich, ..Quality::STILL })
        });
        let (at, look) = (plain.point(0, 0, 420_000, 0.5), Look::default());
        let shown = |picture: &Picture| {
            picture
                .around(at, 1)
                .map(|pixel| ink(pixel, look.colour_of("wall"), look.colour_of("low")))
                .sum::<f32>()
                / 9.0
        };
        assert!(shown(&selected) > shown(&plain) + 0.4, "{} against {}", shown(&selected), shown(&plain));
    }
}

#[test]
fn a_tour_shows_the_slow_rank_and_then_the_stall_spreading_and_any_move_ends_it() {
    let (progress, mut run) = (&Progress::default(), Halo::new(256, 120, 2));
    (run.delay, run.slow) =
        (20 * Halo::WORK, (0..256).map(|rank| if rank == 7 { 0.4 } else { 0.0 }).collect());
    let mut studio = Studio::new(run.trace(progress).unwrap());
    let found =
        findings(&Scope::whole(studio.document.trace.clone()), Vec::new(), progress).unwrap().findings;
    let of_rank = |rank: u32| found.iter().find(|own| own.rank == Some(rank)).unwrap();
    let sights = [7, run.planted().0]
        .map(|rank| Sight::of(of_rank(rank), &studio.document.trace, &studio.document.overview));
    let picture = studio.picture([ViewAction::ToggleTour(sights.clone().into())]);
    assert_eq!(picture.painted.visible.relief.as_ref().unwrap().settled_grid().unwrap().section.odd[0], 7);

    let mut waiting = Vec::new();
    while studio.view.playback.tour.is_some() {
        studio.view.edit().advance(1.0);
        let picture = studio.picture([]);
        let section = &picture.painted.visible.relief.as_ref().unwrap().settled_grid().unwrap().section;
        waiting.extend(section.moment.map(|_| section.values.iter().filter(|&&share| share > 0.9).count()));
    }
    // It begins a little before the stall.
    assert!(waiting[1..].is_sorted() && waiting[1] < 5 && waiting[waiting.len() - 1] > 100, "{waiting:?}");
    assert_eq!(studio.view.marking.sight.as_ref(), Some(&sights[1]));

    act(
        &mut studio.view,
        [ViewAction::ToggleTour(sights.into()), ViewAction::Move(Move::Orbit(vec2(5.0, 0.0)))],
    );
    assert!(studio.view.read().is_still());
}

#[test]
fn the_selection_outlasts_changes_of_measure_and_layout_which_take_some_frames() {
    let (mut studio, selection) =
        (Studio::new(stepping(64, 0, |_| 0.6)), Selection::Slice(slice_id(20, 0, 5)));
    studio.picture([ViewAction::SwitchView, ViewAction::Select(Some(selection.clone()))]);
    for action in [
        ViewAction::SetHeight(Height::Wait),
        ViewAction::TogglePlacement,
        ViewAction::SetHeight(Height::Stack),
    ] {
        studio.view.edit().apply(action.clone());
        let mut frames = 0;
        while !(studio.paint(Quality::FILM).painted.is_complete && studio.view.read().is_still()) {
            studio.view.edit().advance(0.1);
            frames += 1;
        }
        let picture = studio.picture([]);
        assert!(
            (4..20).contains(&frames)
                && picture.pixels.iter().any(|&pixel| is_like(pixel, Look::default().theme().accent.0)),
            "{action:?}: {frames}"
        );
        assert_eq!(studio.view.read().selection(), Some(&selection));
    }
}

#[test]
fn a_ride_follows_a_chain_back_to_its_cause() {
    let (progress, run) = (&Progress::default(), Halo::new(16, 30, 1));
    let mut view = view_of(run.trace(progress).unwrap());
    let (trace, culprit) = (view.rig.trace.clone(), run.planted().0 as usize);
    let row = trace.track(TrackId::new((culprit + 2) % 16)).row(Layer::Depth(0));
    let longest = (0..row.len()).max_by_key(|&index| row.get(index).duration()).unwrap();
    let chain =
        tracescape_analysis::causes::Chain::of(&trace, slice_id((culprit + 2) % 16, 0, longest), progress)
            .unwrap();
    view.marking.chain = chain.map(Arc::new);
    act(&mut view, [ViewAction::ToggleRide]);
    let times = Vec::from_iter((0..40).map(|_| (view.edit().advance(0.5), view.rig.target.centre.nanos).1));
    assert!(
        times.iter().rev().is_sorted() && times[0] - times[39] > Halo::DELAY / 2 && view.read().is_still(),
        "{times:?}"
    );
    assert!(view.rig.layout().unit_of(TrackId::new(culprit)).unwrap().slots.contains(&view.rig.camera.slot));
}
