//! What a picture must never do.

use tracescape_shaders::Budget;

use super::*;
use crate::aggregation::{Grouping, Stack, TimeLevel};
use crate::selection::Selection;
use crate::view::{Move, Preset};

const SWITCH: ViewAction = ViewAction::SwitchView;

/// The mean ink of a lane's face, across the middle of the run.
fn mean_ink(picture: &Picture, track: usize, duration: Nanos, name: &str) -> f32 {
    let (look, is_flat) = (Look::default(), picture.painted.visible.projection.is_flat());
    let ground = if is_flat { look.theme().ground.0 } else { look.theme().floor.0 };
    // In 3D a face's edges are drawn darker, and its load is the same at every height.
    let heights = (0..92).map(|step| if is_flat { (f64::from(step) + 0.5) / 92.0 } else { 0.4 });
    let points = heights.flat_map(|height| {
        (30..70).map(move |percent| picture.point(track, 0, duration / 101 * percent, height))
    });
    let inks: Vec<f32> = points.map(|point| ink(picture.at(point), ground, look.colour_of(name))).collect();
    inks.iter().sum::<f32>() / inks.len() as f32
}

fn loaded_threads(copies: u32) -> Trace {
    let loads = (0..copies).flat_map(|copy| (3 * copy..).zip([10, 50, 90]));
    trace_of(loads.flat_map(|(tid, load)| {
        (0..if tid < 3 { 20_000 } else { 1 }).map(move |index| (tid, index * 100, load, "work"))
    }))
}

#[test]
fn a_bin_looks_as_busy_as_it_is() {
    let cases = [
        ("bars", 1, vec![]),
        ("thin rows", 40, vec![]),
        ("bins set by hand", 1, vec![ViewAction::SetTime(TimeLevel::Fixed(16))]),
        ("3D", 1, vec![ViewAction::ViewFrom(Preset::Oblique), ViewAction::Spread(1.5)]),
    ];
    for (case, copies, actions) in cases {
        let picture = Studio::new(loaded_threads(copies)).picture(actions);
        for (track, load) in [0.1, 0.5, 0.9].into_iter().enumerate() {
            let seen = mean_ink(&picture, track, 2_000_000, "work");
            assert!((seen - load).abs() < 0.045, "{case}: {load} busy looks {seen}");
        }
    }
}

#[test]
fn merged_queues_look_as_busy_as_their_mean_and_a_nearly_idle_one_nearly_idle() {
    let picture = Studio::new(loaded_threads(1)).picture([ViewAction::SetGrouping(Grouping::Device)]);
    assert!((mean_ink(&picture, 0, 2_000_000, "work") - 0.5).abs() < 0.03);
    for period in [1_000, 9_000] {
        let picture =
            Studio::new(trace_of((0..2_000_000 / period).map(|index| (0, index * period, 1, "tick"))))
                .picture([]);
        let seen = mean_ink(&picture, 0, 2_000_000, "tick");
        assert!(seen > 0.02 && seen < 0.1, "a thread with 1 ns of work in every {period} looks {seen}");
    }
}

#[test]
fn a_lone_nanosecond_shows_at_every_zoom() {
    for length in [1, 0] {
        let mut studio = Studio::new(trace_of([
            (0, 0, 1, "first"),
            (0, DAY / 2 + 12_345, length, "needle"),
            (0, DAY, 1, "last"),
        ]));
        let (ground, colour) = (Look::default().theme().floor.0, Look::default().colour_of("needle"));
        for actions in [vec![], vec![SWITCH], vec![ViewAction::ToggleRaw], vec![SWITCH]] {
            act(&mut studio.view, actions);
            for span in std::iter::successors(Some(DAY), |span| Some(span / 37)).take_while(|&span| span > 8)
            {
                let picture = studio.look_at(DAY / 2 + 12_345, span);
                let strongest = picture
                    .around(picture.point(0, 0, DAY / 2 + 12_345, 0.5), 3)
                    .map(|pixel| ink(pixel, ground, colour))
                    .fold(0.0, f32::max);
                assert!(
                    strongest > 0.4,
                    "{length} ns in a span of {span}: {strongest}, {:?}",
                    studio.view.read().aggregation()
                );
            }
        }
    }
}

#[test]
fn an_outlier_a_hit_and_the_selection_are_marked_through_every_level() {
    // Inside long slices on a busy thread: one slice 50 times the others, and one of another name.
    let inner = (0..60_000).filter(|index| !(20_001..20_050).contains(index)).map(|index| match index {
        20_000 => (1, index * 100, 4_000, "step"),
        40_000 => (1, index * 100, 80, "wanted"),
        _ => (1, index * 100, 80, "step"),
    });
    let mut studio = Studio::new(trace_of(
        [(0, 0, 6_000_000, "other"), (1, 0, 6_000_000, "outer")].into_iter().chain(inner),
    ));
    let theme = Look::default().theme();
    let selected = slice_id(1, 1, 30_000);
    let selected_at = studio.view.rig.trace.slice(selected).start;
    act(
        &mut studio.view,
        [ViewAction::Search("WANTED".to_owned()), ViewAction::Select(Some(Selection::Slice(selected)))],
    );
    let levels = [
        vec![],
        vec![ViewAction::SetTime(TimeLevel::Fixed(15))],
        vec![ViewAction::SetTime(TimeLevel::Raw)],
        vec![ViewAction::SetTime(TimeLevel::Auto), ViewAction::SetStack(Stack::Folded(0))],
        vec![ViewAction::SetGrouping(Grouping::Run)],
        vec![SWITCH],
        vec![ViewAction::SetGrouping(Grouping::Auto), ViewAction::SetStack(Stack::Auto)],
    ];
    for actions in levels {
        act(&mut studio.view, actions);
        for (what, time, colour) in [
            ("outlier", 2_002_000, theme.outlier.0),
            ("hit", 4_000_040, theme.accent.0),
            ("selection", selected_at, theme.accent.0),
        ] {
            for span in [6_000_000, 300_000] {
                let picture = studio.look_at(time, span);
                // The lit top of a mark is paler than its colour.
                let is_marked = |time: Nanos| {
                    picture
                        .around(picture.point(1, 1, time, 1.0), 3)
                        .any(|pixel| channels(pixel).distance(channels(colour)) < 45.0)
                };
                let case = format!("{what}, span {span}, {:?}", studio.view.read().aggregation());
                assert!(is_marked(time), "{case}");
                assert!(!is_marked(time - span / 3 + span / 4 - 50_000), "{case}: marked everywhere");
            }
        }
    }
}

#[test]
fn a_bin_has_the_colour_of_the_name_that_holds_over_half_of_it() {
    // The leader is neither the first, the last nor the longest slice of a bin.
    let pattern = |start: Nanos| {
        let leader = (0..13).map(move |index| (0, start + 40 + index * 4, 4, "leader"));
        leader.chain([(0, start, 40, "longest"), (0, start + 92, 8, "last")])
    };
    let colours = ["leader", "longest", "last"].map(|name| Look::default().colour_of(name));
    assert!(!is_like(colours[0], colours[1]) && !is_like(colours[0], colours[2]));
    // Another name comes first in the second trace, so that ids differ between the two.
    for first in [None, Some((1, 0, 5, "another"))] {
        let mut studio = Studio::new(trace_of(
            first.into_iter().chain((0..20_000).flat_map(|index| pattern(index * 100))),
        ));
        for actions in [
            vec![],
            vec![ViewAction::SetTime(TimeLevel::Fixed(16))],
            vec![SWITCH],
            vec![ViewAction::SetTime(TimeLevel::Auto)],
        ] {
            let picture = studio.picture(actions);
            for time in (5..95).map(|percent| percent * 20_000) {
                assert!(
                    is_like(picture.at(picture.point(0, 0, time, 0.5)), colours[0]),
                    "at {time}, {:?}",
                    studio.view.read().aggregation()
                );
            }
        }
        let close = studio.look_at(1_000_050, 200);
        assert!(is_like(close.at(close.point(0, 0, 1_000_042, 0.15)), colours[0]));
        assert!(is_like(close.at(close.point(0, 0, 1_000_035, 0.15)), colours[1]));
    }
    assert_eq!(colours[0].to_hex(), "#43c1b8ff", "a name keeps its colour from release to release");
}

#[test]
fn a_nanosecond_a_day_into_a_trace_stands_still() {
    let mut studio =
        Studio::new(trace_of([(0, 0, 1, "first"), (0, DAY + 1, 1, "a"), (0, DAY + 500, 1, "last")]));
    let colour = Look::default().colour_of("a");
    for actions in [vec![], vec![ViewAction::ToggleRaw]] {
        act(&mut studio.view, actions);
        studio.look_at(DAY + 1, 8);
        let left_edges: Vec<usize> = (0..12)
            .map(|_| {
                let picture = studio.picture([ViewAction::Move(Move::Pan(egui::vec2(1.0, 0.0)))]);
                let y = picture.point(0, 0, DAY + 1, 0.1).y;
                let covered: Vec<usize> = (0..SIZE[0] as usize)
                    .filter(|&x| is_like(picture.at(Pos2::new(x as f32, y)), colour))
                    .collect();
                assert!(
                    (covered.len() as f32 - picture.painted.visible.projection.plot.width() / 8.0).abs()
                        < 2.0
                );
                covered[0]
            })
            .collect();
        assert!(left_edges.windows(2).all(|pair| pair[1] == pair[0] + 1), "{left_edges:?}");
    }
}

#[test]
fn panning_by_whole_pixels_moves_the_bins_and_changes_none() {
    let mut studio = Studio::new(generated(100_000, 4));
    let duration = studio.view.rig.trace.duration();
    let before = studio.look_at(duration / 2, duration / 2);
    let after = studio.picture([ViewAction::Move(Move::Pan(egui::vec2(37.0, 0.0)))]);
    let y = before.point(0, 1, duration / 2, 0.3).y;
    assert!(
        (300..900)
            .all(|x| is_like(before.at(Pos2::new(x as f32, y)), after.at(Pos2::new(x as f32 + 37.0, y))))
    );
}

#[test]
fn a_frame_within_its_budget_has_no_holes_and_later_ones_reach_the_final_picture() {
    let trace = || generated(300_000, 48);
    let mut studio = Studio::new(trace());
    let hurried = Quality { budget: Budget::Interactive, ..Quality::STILL };
    let frames: Vec<Picture> = std::iter::repeat_with(|| studio.paint(hurried)).take(30).collect();
    let unhurried = Studio::new(trace()).picture([]);
    assert!(frames[29].painted.pending_tiles == 0 && frames[29].pixels == unhurried.pixels);
    let brightness = |picture: &Picture| {
        picture.pixels.iter().map(|&pixel| f64::from(channels(pixel).element_sum())).sum::<f64>()
    };
    assert!((brightness(&frames[0]) / brightness(&unhurried) - 1.0).abs() < 0.06);
}

#[test]
fn raw_mode_says_when_it_had_to_cap_and_leaves_no_row_out() {
    let mut studio = Studio::new(loaded_threads(2));
    act(&mut studio.view, [ViewAction::ToggleRaw]);
    let capped = studio.paint(Quality { raw_cap: 10_000, ..Quality::STILL });
    assert_eq!(
        capped.painted.readout.caveat().unwrap(),
        "Raw is capped at 10,000 events: the 3 densest of 6 rows stay aggregated"
    );
    assert!((mean_ink(&capped, 1, 2_000_000, "work") - 0.5).abs() < 0.03);
    let whole = studio.paint(Quality::STILL);
    assert!(whole.painted.readout.caveat().is_none() && whole.painted.readout.events == 60_003);
    assert!(mean_ink(&whole, 1, 2_000_000, "work") > 0.7, "each raw slice is a pixel wide at least");
}

#[test]
fn a_hit_on_an_instant_is_marked_when_rows_are_too_thin_for_instants() {
    let slices = (0..900).map(|tid| format!(r#"{{"ph":"X","name":"work","tid":{tid},"ts":0,"dur":100}}"#));
    let text: String = slices.chain([r#"{"ph":"i","name":"needle","tid":450,"ts":50}"#.to_owned()]).collect();
    let mut studio = Studio::new(read(&text));
    let picture = studio.picture([ViewAction::Search("needle".to_owned())]);
    assert!(
        picture
            .around(picture.point(450, 0, 50_000, 0.5), 3)
            .any(|pixel| is_like(pixel, Look::default().theme().accent.0))
    );
}
