use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::RwLock;
use std::time::{Duration, SystemTime};

use tracescape_analysis::filter::Scope;
use tracescape_analysis::views::ViewFile;
use tracescape_examples::cnn::{Digits, Network};
use tracescape_runtime::Backend;
use tracescape_trace::analysis::summarise;
use tracescape_trace::{Progress, Trace};

const CNN: &str = env!("CARGO_BIN_EXE_cnn");
const DOT_PRODUCT: &str = env!("CARGO_BIN_EXE_dot_product");
const HEAT: &str = env!("CARGO_BIN_EXE_heat");

/// The test that counts milliseconds has the cores to itself.
static CORES: RwLock<()> = RwLock::new(());

fn example(program: &str, folder: &Path, backend: &str) -> Command {
    let mut command = Command::new(program);
    command
        .env("TRACESCAPE_TRACE", folder.join("a.tscape"))
        .env("TRACESCAPE_BACKEND", backend)
        .env("XDG_RUNTIME_DIR", folder);
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn trace_in(folder: &Path) -> Trace {
    tracescape_trace::open(&[folder.join("a.tscape")], &Progress::default()).unwrap()
}

#[test]
fn every_example_gets_its_result_on_every_back_end_and_leaves_a_whole_trace() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    let others = [
        env!("CARGO_BIN_EXE_mandelbrot"),
        env!("CARGO_BIN_EXE_nbody"),
        env!("CARGO_BIN_EXE_conjugate_gradient"),
        env!("CARGO_BIN_EXE_coulomb"),
        env!("CARGO_BIN_EXE_heat_3d"),
        env!("CARGO_BIN_EXE_miller_rabin"),
    ];
    for program in [DOT_PRODUCT, HEAT, CNN].into_iter().chain(others) {
        let output = example(program, folder.path(), "auto").output().unwrap();
        assert!(output.status.success(), "{program} on auto: {}", stderr(&output));
        for (backend, device) in [("seq", "host"), ("rayon", "rayon"), ("wgpu", "GPU")] {
            let output = example(program, folder.path(), backend).output().unwrap();
            assert!(output.status.success(), "{program} on {backend}: {}", stderr(&output));
            let trace = trace_in(folder.path());
            assert_eq!(
                (trace.devices().last().unwrap().name(), trace.warnings(), summarise(&trace).unfinished),
                (device, &[][..], 0)
            );
        }
    }
}

#[test]
fn the_cnn_stack_reads_epoch_batch_layer_skeleton_across_three_devices() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    example(CNN, folder.path(), "").args(["--epochs", "1", "--digits", "64"]).output().unwrap();
    let trace = trace_in(folder.path());
    assert_eq!(
        trace.devices().iter().map(|device| device.name()).collect::<Vec<_>>(),
        ["host", "rayon", "GPU"]
    );
    let stack: Vec<_> =
        trace.tracks()[0].rows().iter().take(4).map(|row| trace.name(row.get(0).label)).collect();
    assert_eq!(stack, ["epoch", "batch", "convolution", "convolve"]);

    let embedded: Vec<&str> = tracescape_core::model::internals::views(&trace).collect();
    assert_eq!(embedded, [include_str!("../src/cnn/views.ron")]);
    let view = &ViewFile::parse(embedded[0]).unwrap().views[0];
    let data = view.evaluate(&Scope::whole(trace.into()), &Progress::default()).unwrap();
    assert_eq!(data.axes[0].ticks[0].text, "epoch 0");
    assert!(data.axes[1].ticks.iter().any(|layer| layer.text == "convolution"));
}

#[test]
fn the_cnn_reads_mnist_files_and_names_a_bad_one() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    // A bright row, whose height is the label.
    let labels: Vec<u8> = (0..640).map(|index| (index * 7 % 10) as u8).collect();
    let pixels: Vec<u8> = labels
        .iter()
        .flat_map(|&label| {
            (0..784).map(move |pixel| if pixel / 28 == 4 + 2 * u32::from(label) { 255 } else { 0 })
        })
        .collect();
    let idx = |header: &[u32], body: &[u8]| {
        header.iter().flat_map(|word| word.to_be_bytes()).chain(body.iter().copied()).collect::<Vec<u8>>()
    };
    for set in ["train", "t10k"] {
        std::fs::write(folder.path().join(format!("{set}-labels-idx1-ubyte")), idx(&[0x801, 640], &labels))
            .unwrap();
        let file = std::fs::File::create(folder.path().join(format!("{set}-images-idx3-ubyte.gz"))).unwrap();
        std::io::Write::write_all(
            &mut flate2::write::GzEncoder::new(file, Default::default()),
            &idx(&[0x803, 640, 28, 28], &pixels),
        )
        .unwrap();
    }
    let run = || example(CNN, folder.path(), "rayon").arg("--mnist").arg(folder.path()).output().unwrap();
    assert!(run().status.success());
    std::fs::write(folder.path().join("t10k-labels-idx1-ubyte"), idx(&[0x801, 640], &labels[..9])).unwrap();
    assert!(stderr(&run()).contains("t10k-labels-idx1-ubyte: not a whole IDX file"));
}

#[test]
fn the_cnn_gradients_equal_finite_differences() {
    let _sharing = CORES.read();
    type Field = for<'a> fn(&'a mut Network) -> [&'a mut [f32]; 2];
    let fields: [Field; 4] = [
        |network| [network.filters.values.as_mut_slice(), network.filters.slopes.as_mut_slice()],
        |network| [network.filter_biases.values.as_mut_slice(), network.filter_biases.slopes.as_mut_slice()],
        |network| [network.weights.values.as_mut_slice(), network.weights.slopes.as_mut_slice()],
        |network| [network.biases.values.as_mut_slice(), network.biases.slopes.as_mut_slice()],
    ];
    // Small where ReLU and pooling put kinks in the loss, and elsewhere large against rounding.
    let steps = [5e-4, 5e-4, 2e-2, 2e-2];
    let mut rng = fastrand::Rng::with_seed(3);
    for backend in [Backend::Sequential, Backend::Rayon, Backend::Wgpu] {
        let (mut network, batch) =
            (Network::new(backend, backend), Digits::synthetic(32, 5).batches().next().unwrap());
        network.loss(&batch).unwrap();
        network.backward(&batch).unwrap();
        for (number, (field, step)) in fields.into_iter().zip(steps).enumerate() {
            let (mut error, mut size) = (0.0, 0.0);
            for _ in 0..12 {
                let index = rng.usize(..field(&mut network)[0].len());
                let [value, slope] = field(&mut network).map(|numbers| numbers[index]);
                let [above, below, _] = [step, -step, 0.0].map(|change| {
                    field(&mut network)[0][index] = value + change;
                    network.loss(&batch).unwrap()
                });
                error += ((above - below) / (2.0 * step) - slope).abs();
                size += slope.abs();
            }
            assert!(error < 0.04 * size, "parameters {number} on {backend}: off by {error} in {size}");
        }
    }
}

#[test]
fn a_killed_program_leaves_all_but_its_last_moment() {
    let _alone = CORES.write();
    for backend in ["rayon", "wgpu"] {
        let folder = tempfile::tempdir().unwrap();
        let mut child = example(CNN, folder.path(), backend)
            .args(["--epochs", "1000"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let has_trained = || {
            tracescape_trace::open(&[folder.path().join("a.tscape")], &Progress::default())
                .is_ok_and(|trace| trace.slice_count() > 600)
        };
        assert!((0..600).any(|_| (std::thread::sleep(Duration::from_millis(100)), has_trained()).1));
        let killed_at = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64;
        child.kill().unwrap();
        child.wait().unwrap();

        let trace = trace_in(folder.path());
        let lost = killed_at - trace.start_ns() - trace.duration();
        assert!(lost < 200_000_000, "{lost} ns lost on {backend}");
        let epoch = trace.tracks()[0].rows()[0].iter().next_back().unwrap();
        assert!(
            trace.name(epoch.label) == "epoch" && epoch.unfinished && trace.warnings()[0].contains("cut off")
        );
    }
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_program() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    let output = example(HEAT, folder.path(), "rayon").env("TRACESCAPE_TRACE", "/dev/full").output().unwrap();
    assert!(
        output.status.success()
            && stderr(&output).contains("warning: /dev/full: the recording has stopped: No space left"),
        "{}",
        stderr(&output)
    );
}

#[test]
fn a_missing_adapter_or_an_unknown_back_end_names_the_call_and_its_line() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    for (backend, cause) in [("wgpu", "no graphics adapter"), ("cuda", "`cuda` is no back end")] {
        let output = example(DOT_PRODUCT, folder.path(), backend)
            .env("WGPU_ADAPTER_NAME", "no such adapter")
            .output()
            .unwrap();
        assert!(
            stderr(&output)
                .contains(&format!("MapReduce `dot` at examples/src/bin/dot_product.rs:13: {cause}")),
            "{}",
            stderr(&output)
        );
    }
}

#[test]
fn the_environment_can_ask_for_the_sources_or_switch_off_the_recording() {
    let _sharing = CORES.read();
    let folder = tempfile::tempdir().unwrap();
    for (setting, is_kept) in [("", false), ("on", true), ("off", false)] {
        example(DOT_PRODUCT, folder.path(), "seq").env("TRACESCAPE_SOURCES", setting).output().unwrap();
        let source = trace_in(folder.path()).source("examples/src/bin/dot_product.rs").map(str::to_owned);
        assert_eq!(source.as_deref(), is_kept.then_some(include_str!("../src/bin/dot_product.rs")));
    }
    let empty = tempfile::tempdir().unwrap();
    assert!(
        example(DOT_PRODUCT, empty.path(), "seq")
            .env("TRACESCAPE_TRACE", "off")
            .current_dir(empty.path())
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(std::fs::read_dir(empty.path()).unwrap().count(), 0);
}
