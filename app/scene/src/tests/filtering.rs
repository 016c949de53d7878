use super::*;
use crate::aggregation::{Grouping, Stack, TimeLevel};
use crate::arrangement::{Sorting, TrackChange};
use crate::colouring::Colouring;
use crate::picking;
use crate::selection::Selection;
use crate::view::{Move, PlaceAction};

type Event = (u32, Nanos, Nanos, &'static str);
type Keeps = fn(&Event) -> bool;

fn find(query: &str) -> ViewAction {
    ViewAction::Search(query.to_owned())
}

/// Enough for digests. Each track begins and ends with a slice that every query below keeps.
fn crowd() -> Vec<Event> {
    let mut rng = fastrand::Rng::with_seed(5);
    let of_track = |tid: u32| {
        let mut event = |nth: Nanos| {
            let (is_long, is_red) = (rng.i64(..).rem_euclid(20_000) < nth, nth / 3_000 % 2 == i64::from(tid));
            (tid, nth * 100, if is_long { 80 } else { 20 }, if is_red { "red" } else { "blue" })
        };
        let middle: Vec<Event> = (1..20_000).map(&mut event).collect();
        [(tid, 0, 80, "red"), (tid, 2_000_000, 80, "red")].into_iter().chain(middle).collect::<Vec<_>>()
    };
    (0..2).flat_map(of_track).collect()
}

fn plot(picture: &Picture) -> Vec<Color32> {
    let plot = picture.painted.visible.projection.plot;
    let columns = plot.left() as usize..plot.right() as usize;
    picture
        .pixels
        .chunks(SIZE[0] as usize)
        .take(plot.bottom() as usize)
        .skip(plot.top() as usize)
        .flat_map(|row| row[columns.clone()].to_vec())
        .collect()
}

#[test]
fn hiding_draws_what_a_trace_of_only_the_hits_would() {
    let mut filtered = Studio::new(trace_of(crowd()));
    filtered.view.edit().apply(ViewAction::ToggleHiding);
    let queries: [(&str, Keeps); 3] = [
        ("red", |event| event.3 == "red"),
        ("dur>50ns", |event| event.2 > 50),
        ("name=red dur>=80ns depth=0", |event| event.3 == "red" && event.2 == 80),
    ];
    for (query, keeps) in queries {
        let kept: Vec<Event> = crowd().into_iter().filter(keeps).collect();
        let mut alone = Studio::new(trace_of(kept.clone()));
        filtered.view.edit().apply(find(query));
        for (span, grouping, time) in [
            (2_000_000, Grouping::Auto, TimeLevel::Auto),
            (2_000_000, Grouping::Run, TimeLevel::Auto),
            (3_000, Grouping::Auto, TimeLevel::Auto),
            (30_000, Grouping::Auto, TimeLevel::Raw),
        ] {
            let [shown, expected] = [&mut filtered, &mut alone].map(|studio| {
                act(&mut studio.view, [ViewAction::SetGrouping(grouping), ViewAction::SetTime(time)]);
                plot(&studio.look_at(1_000_000, span))
            });
            // Where two names share a bin evenly, either may win its vote.
            let unlike = shown.iter().zip(&expected).filter(|(a, b)| !is_like(**a, **b)).count();
            assert!(unlike < 150, "{query}, {span}, {grouping}: {unlike}");
        }
        assert_eq!(filtered.styled.hits().unwrap().count, kept.len() as u64);
    }
}

#[test]
fn one_hit_by_duration_shows_through_folds_and_merges_and_on_the_minimap_and_is_gone_to() {
    let mut events = crowd();
    events.push((1, 1_500_005, 7, "red"));
    let mut studio = Studio::new(trace_of(events));
    let accent = Look::default().theme().accent.0;
    let coarse = [ViewAction::SetGrouping(Grouping::Run), ViewAction::SetStack(Stack::Folded(0))];
    let picture = studio.picture(coarse.into_iter().chain([find("dur=7ns")]));
    let marked =
        |time: Nanos| picture.around(picture.point(1, 0, time, 1.0), 3).any(|pixel| is_like(pixel, accent));
    assert!(marked(1_500_005) && !marked(500_000));
    let [(_, Pick::Map(map))] = studio.picks(&picture, [pos2(500.0, 20.0)].into_iter())[..] else {
        panic!("no minimap")
    };
    let on_map =
        |x: f32, y: f32| picture.around(map.lerp_inside([x, y]), 3).any(|pixel| is_like(pixel, accent));
    assert_eq!([on_map(0.75, 0.75), on_map(0.75, 0.2), on_map(0.25, 0.75)], [true, false, false]);

    for view in
        [&mut studio.view, &mut view_of(trace_of(crowd().into_iter().chain([(1, 1_500_005, 7, "red")])))]
    {
        act(view, [find("dur=7ns"), find("dur=7n"), ViewAction::NextHit]);
        assert_eq!(view.search.error.as_ref().unwrap().place, 4..6);
        assert_eq!(view.read().selected_slice(), Some(slice_id(1, 1, 0)));
    }
}

#[test]
fn each_colouring_gives_a_slice_the_colour_that_its_legend_says() {
    let event = |pid: u32, start: u32, dur: u32, cat: &str, backend: &str| {
        format!(
            r#"{{"ph":"X","name":"same","cat":"{cat}","pid":{pid},"tid":1,"ts":{start},"dur":{dur},"args":{{"backend":"{backend}"}}}}"#
        )
    };
    let text = [event(1, 0, 900, "b", "wgpu"), event(2, 0, 1_500, "a", "rayon")].join("\n");
    let mut studio = Studio::new(read(&text));
    let titles = [
        (Colouring::Category, ["b", "a"]),
        (Colouring::Device, ["process 1", "process 2"]),
        (Colouring::Duration, ["100 µs", "1 ms"]),
        (Colouring::Backend, ["wgpu", "rayon"]),
    ];
    for (colouring, titles) in titles {
        let picture = studio.picture([ViewAction::ColourBy(colouring)]);
        let colours = [0, 1].map(|track| picture.at(picture.point(track, 0, 800_000, 0.5)));
        let footer =
            studio.picks(&picture, (0..SIZE[0]).map(|x| pos2(x as f32, SIZE[1] as f32 - FOOTER / 2.0)));
        let listed = |title: &str| {
            let entry = footer.iter().find_map(|(at, pick)| match pick {
                Pick::Control { tip, action, .. } if tip.lines().next() == Some(title) => {
                    Some((*at, action.clone()))
                }
                _ => None,
            });
            entry.map(|(left, action)| (picture.at(left + vec2(7.0, 0.0)), action)).unwrap()
        };
        assert_eq!(colours, titles.map(|title| listed(title).0), "{colouring:?}");
        assert!(!is_like(colours[0], colours[1]));
        act(&mut studio.view, [listed(titles[1]).1, ViewAction::NextHit, ViewAction::NextHit]);
        assert_eq!(studio.view.read().selected_slice(), Some(slice_id(1, 0, 0)));
        act(
            &mut studio.view,
            [ViewAction::Spotlight(String::new()), ViewAction::Select(None), ViewAction::FrameAll],
        );
    }
}

#[test]
fn sorted_hidden_and_pinned_tracks_are_drawn_and_picked_where_they_stand() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut studio = Studio::new(trace_of(
        (0..60).map(|tid| (tid, 0, 1_000 + 100 * i64::from(tid), NAMES[tid as usize % 4])),
    ));
    let change = ViewAction::Tracks;
    let from_top = |picture: &Picture| -> Vec<usize> {
        picture.painted.visible.strips.iter().map(|seen| seen.strip.tracks().get(0).index()).collect()
    };
    let picture = studio.picture([
        change(TrackChange::Sort(Sorting::Busiest)),
        change(TrackChange::Hide(vec![TrackId::new(58)])),
        change(TrackChange::Pin(vec![TrackId::new(7)])),
    ]);
    let expected: Vec<usize> =
        [7].into_iter().chain((0..60).rev().filter(|track| ![7, 58].contains(track))).collect();
    assert_eq!(from_top(&picture), expected);
    assert_eq!(studio.view.read().scope().tracks.len(), 59);

    let scrolled = [Move::ScaleRows { at: Pos2::ZERO, factor: 4.0 }, Move::Pan([0.0, -9_000.0].into())];
    let picture = studio.picture(scrolled.map(ViewAction::Move));
    let shown = from_top(&picture);
    assert!(shown[0] == 7 && shown[1] < 20 && shown.ends_with(&[1, 0]), "{shown:?}");
    for track in [7, 3, 0] {
        let point = picture.point(track, 0, 950, 0.5);
        assert_eq!(picture.at(point), Look::default().colour_of(NAMES[track % 4]));
        let picked = picking::pick(&picture.painted.visible, &studio.view.rig.trace, point, false);
        assert_eq!(picked, Some(picking::Target::Selectable(Selection::Slice(slice_id(track, 0, 0)))));
    }

    // Merged, the lane is of the 58 that are neither hidden nor pinned: 9 of them are still busy at 5,950.
    let picture = studio.picture([ViewAction::SetGrouping(Grouping::Run)]);
    let column =
        (0..100).map(|step| picture.at(picture.point(59, 0, 5_950, f64::from(step) / 100.0 + 0.005)));
    let inked = column.filter(|&pixel| channels(pixel).max_element() > 110.0).count();
    assert!(inked.abs_diff(900 / 58) <= 5, "{inked}");
    act(&mut studio.view, [ViewAction::GoTo(Selection::Slice(slice_id(58, 0, 0)))]);
    assert_eq!(studio.view.read().scope().tracks.len(), 60);
}

#[test]
fn back_and_forward_retrace_jumps_and_a_measured_interval_is_what_is_analysed() {
    let mut view = view_of(trace_of([(0, 0, 10, "a"), (0, 500, 10, "b"), (1, 900, 50, "c")]));
    let [a, b, c] = [slice_id(0, 0, 0), slice_id(0, 0, 1), slice_id(1, 0, 0)].map(Selection::Slice);
    let mut visit = |action: ViewAction| {
        act(&mut view, [action]);
        (view.rig.target, view.read().selection().cloned())
    };
    let (back, forward) = (ViewAction::Places(PlaceAction::Back), ViewAction::Places(PlaceAction::Forward));
    let trail =
        [ViewAction::FrameAll, ViewAction::GoTo(b.clone()), ViewAction::GoTo(c.clone())].map(&mut visit);
    visit(ViewAction::Places(PlaceAction::Add));
    let retraced = [back.clone(), back.clone(), back, forward].map(&mut visit);
    assert_eq!(retraced, [1, 0, 0, 1].map(|step| trail[step].clone()));
    assert_eq!(visit(ViewAction::Places(PlaceAction::VisitNext)).0, trail[2].0);

    assert_eq!(visit(ViewAction::MeasureTo(c)).1, Some(Selection::Range(500..950)));
    visit(ViewAction::GoTo(a));
    assert_eq!(view.read().scope().time, 500..950);
    act(&mut view, [ViewAction::Select(None)]);
    assert_eq!(view.read().scope().time, 0..951);
}
