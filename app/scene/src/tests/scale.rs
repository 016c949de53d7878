use tracescape_core::paging;
use tracescape_formats::Opener;
use tracescape_shaders::Budget;

use super::*;
use crate::aggregation::{Grouping, Stack};
use crate::view::Preset;

const HURRIED: Quality = Quality { budget: Budget::Interactive, captioned: false, ..Quality::STILL };

fn opened(path: &std::path::Path, memory: Option<u64>) -> Studio {
    let opener = Opener { memory, folder: None, uses_cache: false, ..Opener::default() };
    Studio::new(opener.open(&[path.to_owned()], None, &Progress::default()).unwrap().trace)
}

impl Studio {
    /// As the window gets there: frame by frame, never waiting for the disk.
    fn settled(&mut self) -> Picture {
        std::iter::repeat_with(|| self.paint(HURRIED))
            .take(2_000)
            .find(|picture| picture.painted.is_complete)
            .unwrap()
    }
}

#[test]
fn paged_and_in_core_pictures_are_equal() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut generator) = (folder.path().join("a.tscape"), Generator::new(1_500_000));
    generator.tracks = 6;
    generator.save(&path, &Progress::default()).unwrap();
    let (mut whole, mut paged) = (opened(&path, None), opened(&path, Some(1 << 20)));
    let duration = whole.view.rig.trace.duration();
    let views = [
        (duration, vec![]),
        (duration / 9, vec![ViewAction::Search("dot".to_owned()), ViewAction::ToggleFlows]),
        (duration / 2, vec![ViewAction::Search("dur>3us".to_owned()), ViewAction::ToggleHiding]),
        (duration / 5, vec![ViewAction::Search("depth>0".to_owned())]),
        (duration / 700, vec![ViewAction::Search(String::new())]),
        (duration / 3, vec![ViewAction::SetGrouping(Grouping::Host), ViewAction::SetStack(Stack::Folded(2))]),
        (duration / 40, vec![ViewAction::SetGrouping(Grouping::Auto), ViewAction::ViewFrom(Preset::Oblique)]),
        (duration / 90_000, vec![ViewAction::ToggleRaw]),
        (duration / 3, vec![ViewAction::SetStack(Stack::All)]),
    ];
    for (span, actions) in views {
        for studio in [&mut whole, &mut paged] {
            studio.view.rig.show_time(duration / 2 - span / 2..duration / 2 + span / 2);
            act(&mut studio.view, actions.clone());
        }
        let expected = whole.paint(Quality { captioned: false, ..Quality::STILL });
        // Slanted words are filtered a little differently once the font's atlas has held others.
        let apart = |(a, b): (&Color32, &Color32)| channels(*a).distance(channels(*b));
        let farthest = paged.settled().pixels.iter().zip(&expected.pixels).map(apart).fold(0.0, f32::max);
        assert!(farthest <= if whole.view.rig.camera.is_3d() { 4.0 } else { 0.0 }, "{actions:?}: {farthest}");
        (whole.painter, paged.painter) =
            (ScenePainter::new(&GPU, u64::MAX), ScenePainter::new(&GPU, u64::MAX));
        assert!(paged.paint(Quality::STILL).pixels == whole.paint(Quality::STILL).pixels, "{actions:?}");
    }
    let resident = [&whole, &paged].map(|studio| paging::resident_bytes(&studio.view.rig.trace));
    assert!(resident[0] == 0 && (1..=5 << 20).contains(&resident[1]), "{resident:?}");
}

#[test]
fn among_twenty_thousand_merged_queues_the_load_is_true_and_one_straggler_shows() {
    // A quarter of them work in the second third, and one in the last.
    let length = |tid: u32| {
        if tid == 12_345 {
            3_000_000
        } else if tid.is_multiple_of(4) {
            2_000_000
        } else {
            1_000_000
        }
    };
    let mut studio = Studio::new(trace_of((0..20_000).map(|tid| (tid, 0, length(tid), "work"))));
    let (picture, theme) = (studio.settled(), Look::default().theme());
    assert!(picture.painted.readout.lanes < 600 && picture.painted.readout.most_merged >= 32);
    let x = |time: Nanos| picture.point(0, 0, time, 0.5).x;
    let column = |time: Nanos| {
        (picture.point(0, 0, 0, 0.5).y as u32 + 2..picture.point(19_999, 0, 0, 0.5).y as u32 - 2)
            .map(move |y| Pos2::new(x(time), y as f32))
    };
    for (time, load) in [(630_000, 1.0), (1_630_000, 0.25)] {
        let inks: Vec<f32> = column(time)
            .map(|at| ink(picture.at(at), theme.ground.0, Look::default().colour_of("work")))
            .collect();
        assert!(inks.iter().all(|ink| (ink - load).abs() < 0.04), "{load}: {inks:?}");
    }
    let marked: Vec<Pos2> =
        column(2_630_000).filter(|&at| is_like(picture.at(at), theme.outlier.0)).collect();
    assert!(
        !marked.is_empty()
            && marked.iter().all(|at| (at.y - picture.point(12_345, 0, 0, 0.5).y).abs() <= 6.0)
    );
}

#[test]
fn with_less_gpu_memory_the_picture_is_coarser_whole_and_says_so() {
    let mut studio = Studio::new(generated(200_000, 80));
    studio.view.rig.resize(Room { pixels: [5000, 600], pixels_per_point: 1.0 });
    let full = studio.picture([]);
    while studio.painter.shrink() {}
    let short = studio.picture([]);
    assert!(short.painted.readout.is_short_of_memory && short.painted.is_complete);
    assert!(
        short.painted.readout.level > full.painted.readout.level
            && short.painted.readout.lanes == full.painted.readout.lanes
    );
    assert!(
        full.painted.readout.caveat().is_none()
            && short.painted.readout.caveat().unwrap().contains("out of memory")
    );
}

#[test]
fn hundreds_of_plots_leave_the_tracks_their_room() {
    let plot = |pid: u32| format!(r#"{{"ph":"C","name":"load","pid":{pid},"ts":1,"args":{{"value":1}}}}"#);
    let text = r#"{"ph":"X","name":"work","pid":1,"tid":1,"ts":0,"dur":9}"#.to_owned();
    let text = text + &(2..500).map(plot).collect::<String>();
    let strips = Studio::new(read(&text)).picture([]).painted.visible.strips;
    assert!(strips.len() > 10 && strips[0].bounds.max.z - strips[0].bounds.min.z > 5.0);
}

#[test]
fn a_plot_has_a_line_at_its_mean_between_its_least_and_greatest_value() {
    let value = |index: u32| if index.is_multiple_of(4) { 100 } else { 20 };
    let sample = |index: u32| {
        format!(r#"{{"ph":"C","name":"load","pid":1,"ts":{index},"args":{{"value":{}}}}}"#, value(index))
    };
    let text: String = (0..100_000).map(sample).collect();
    let mut studio = Studio::new(read(&text));
    let (picture, theme) = (studio.picture([]), Look::default().theme());
    let (visible, lane) = (&picture.painted.visible, picture.painted.visible.strips[0].lanes[0].bounds);
    let ink_at = |value: f64| {
        let z = lane.max.z - (0.05 + 0.0095 * value) * (lane.max.z - lane.min.z);
        let at = visible.projection.project(dvec3(37.0, 0.0, z)).unwrap();
        picture.around(at, 1).map(|pixel| ink(pixel, theme.ground.0, theme.plot.0)).fold(0.0, f32::max)
    };
    let [below, mean, above] = [5.0, 40.0, 80.0].map(ink_at);
    assert!(below < 0.3 && mean > 0.75 && (0.4..0.6).contains(&above), "{below} {mean} {above}");
}
