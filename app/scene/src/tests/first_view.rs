//! What a trace opens on.

use super::*;

/// A profiler that is on for 3 s around two steps of 0.5 s, under 60 Python frames, which launch on one stream.
fn profiled() -> Trace {
    let event = |category: &str, name: &str, pid: u32, start: u32, length: u32| {
        format!(
            r#"{{"ph":"X","cat":"{category}","name":"{name}","pid":{pid},"tid":{pid},"ts":{start},"dur":{length}}}"#
        )
    };
    let mut events = vec![event("overhead", "profiler", 3, 0, 3_000_000)];
    events.extend((0..60).map(|depth| {
        event("python_function", &format!("frame {depth}"), 1, 1_000_000 + depth, 1_000_200 - 2 * depth)
    }));
    for (step, start) in [(1, 1_000_100), (2, 1_500_100)] {
        events.push(event("user_annotation", &format!("ProfilerStep#{step}"), 1, start, 500_000));
        events.push(event("cuda_runtime", "cudaLaunchKernel", 1, start + 10, 10));
        events.push(event("kernel", "gemm", 2, start + 100, 400_000));
    }
    read(&format!("[{}]", events.join(",")))
}

#[test]
fn a_profile_opens_on_its_work_with_steps_and_streams_first_and_readable() {
    let mut studio = Studio::new(profiled());
    studio.view.rig.frame_work();
    let picture = studio.picture([]);
    let (visible, trace) = (&picture.painted.visible, &studio.document.trace);
    let time = visible.projection.time();
    assert!(
        (990_000_000..=1_000_000_000).contains(&time.start)
            && (2_000_000_000..2_010_000_000).contains(&time.end),
        "{time:?}"
    );
    let height = |strip: usize, lane: usize| {
        visible.strips[strip].lanes[lane].bounds.max.z - visible.strips[strip].lanes[lane].bounds.min.z
    };
    let first = visible.strips[0].strip.tracks().get(0);
    assert_eq!(trace.name(trace.slice(SliceId::new(first, Layer::Depth(0), 0)).label), "gemm");
    assert!(height(0, 0) >= 11.0 && height(1, 0) >= 11.0 && height(1, 60) < 6.0);
    let band =
        [0.25, 0.75].map(|share| visible.projection.plot.lerp_inside(vec2(share, 0.0)) - vec2(0.0, 12.0));
    let steps = studio.picks(&picture, band.into_iter()).into_iter().map(|(_, pick)| match pick {
        Pick::Reading { words, .. } => words,
        _ => String::new(),
    });
    assert_eq!(Vec::from_iter(steps), ["ProfilerStep#1, 500 ms", "ProfilerStep#2, 500 ms"]);
}

#[test]
fn the_names_with_the_most_time_never_share_a_colour() {
    for (seed, colour_blind) in (0..40).zip([false, true].into_iter().cycle()) {
        let names = Vec::from_iter(
            (0..if colour_blind { 7 } else { 10 }).map(|nth| format!("kernel {}", 31 * seed + nth)),
        );
        let look = Look::new(false, colour_blind).led_by(names.iter().map(String::as_str));
        let shades = std::collections::BTreeSet::from_iter(names.iter().map(|name| look.shade_of(name)));
        assert_eq!(shades.len(), names.len());
    }
}
