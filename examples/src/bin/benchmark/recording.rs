use std::hint::black_box;
use std::path::Path;

use tracescape_examples::cnn::{Digits, Network};
use tracescape_runtime::{Backend, Recorder, Recording, region};
use tracing_subscriber::layer::SubscriberExt;

use super::{race, report, timed};

/// Fits a thread's ring, so it shows the cost to that thread alone.
const BURST: usize = 20_000;
/// Far more than the ring holds, so the writer must keep up.
const FLOOD: usize = 5_000_000;

fn start(folder: &Path) -> Recording {
    Recorder::new(folder.join("trace.tscape")).sources(false).start().expect("a recording starts")
}

fn nanos_each(count: usize, work: impl Fn()) -> f64 {
    timed(|| (0..count).for_each(|_| work())) * 1e9 / count as f64
}

pub fn regions(folder: &Path) -> anyhow::Result<()> {
    let (clock, one_region) = (quanta::Clock::new(), || drop(black_box(region("work"))));
    let recording = start(folder);
    let mut burst = || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        nanos_each(BURST, one_region)
    };
    let [on, read] = race(31, [&mut burst, &mut || nanos_each(BURST, || _ = black_box(clock.raw()))]);
    drop(recording);

    let mut flood = || {
        let _recording = start(folder);
        nanos_each(FLOOD, one_region)
    };
    let mut chrome = || {
        let (layer, _flush) =
            tracing_chrome::ChromeLayerBuilder::new().file(folder.join("chrome.json")).build();
        tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || {
            nanos_each(FLOOD / 50, || drop(tracing::info_span!("work").entered()))
        })
    };
    let [flooded, chrome, off] = race(5, [&mut flood, &mut chrome, &mut || nanos_each(FLOOD, one_region)]);
    let bytes = std::fs::metadata(folder.join("trace.tscape"))?.len() as f64 / FLOOD as f64;

    report(
        "a region, beyond two clock reads",
        on - 2.0 * read,
        " ns",
        20.0,
        format!("{on:.1} ns in all; a read takes {read:.1} ns"),
    );
    report(
        "the same, in an endless flood",
        flooded - 2.0 * read,
        " ns",
        20.0,
        format!("{flooded:.1} ns in all"),
    );
    report(
        "a region, over a span of tracing-chrome",
        on / chrome,
        "×",
        0.05,
        format!("{chrome:.0} ns a span"),
    );
    report("a region with recording off", off, " ns", 2.0, String::new());
    report("a plain slice on disk", bytes, " bytes", 12.0, String::new());
    Ok(())
}

pub fn training(folder: &Path) {
    let (warm_up, digits) = (Digits::synthetic(64, 2), Digits::synthetic(320, 1));
    for (what, back) in [
        ("CNN training on rayon, recorded over not", Backend::Rayon),
        ("the same, with its dense layer on wgpu", Backend::Wgpu),
    ] {
        let epoch = || {
            let mut network = Network::new(Backend::Rayon, back);
            // A recording names each call once, which is no part of what a batch costs.
            network.train(&warm_up).expect("it trains");
            timed(|| (network.train(&digits).expect("it trains"), tracescape_runtime::synchronize()))
        };
        let mut recorded = || {
            let _recording = start(folder);
            epoch()
        };
        let [on, off] = race(61, [&mut recorded, &mut { epoch }]);
        report(what, on / off, "×", 1.02, format!("{:.1} ms for 10 batches", off * 1e3));
    }
}
