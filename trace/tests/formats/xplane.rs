use std::fs;

use tracescape_analysis::analyses::gpu::GpuAnalysis;
use tracescape_analysis::analyses::steps::StepsAnalysis;
use tracescape_trace::Layer;

use crate::chrome::gzip;
use crate::{SAMPLER, analysed, dump, flows, has_warning, open, paths, read, rows};

const RUN: &[u8] = include_bytes!("../golden/xplane/run.xplane.pb");

#[test]
fn planes_are_devices_and_launches_are_joined_to_kernels() {
    let trace = read(RUN);
    let places = [
        "CPU / python",
        "CPU / worker",
        "GPU 0 / Stream #7(Compute)",
        "GPU 0 / XLA Ops",
        "TPU 0 / XLA Modules",
        "TPU 0 / XLA Ops",
    ];
    assert_eq!(paths(&trace), places.map(|place| format!("node7 / {place}")));
    assert_eq!(
        (trace.start_ns(), trace.warnings(), trace.left_out().len()),
        (1_700_000_000_000_001_000, &[][..], 0)
    );
    assert_eq!(
        rows(&trace, 0),
        ["train 0 0..10, train 1 10..20", "cuLaunchKernel 2..3, cuMemcpyDtoH 12..17"]
    );
    assert_eq!(trace.tracks()[0].row(Layer::Instants).len(), 1);
    assert_eq!(flows(&trace), ["cuLaunchKernel → fusion", "cuMemcpyDtoH → MemcpyD2H", "train 0 → Execute"]);
    let arguments = |track: usize| {
        let all = trace.arguments(&trace.tracks()[track].rows()[0].get(0));
        Vec::from_iter(all.iter().map(|(key, value)| format!("{key}={value}"))).join("; ")
    };
    assert_eq!(arguments(2), "correlation_id=1; hlo_module=jit_step");
    assert_eq!(arguments(5), "flops=1.5; long_name=%dot.1 = f32[8] dot(x, y)");
}

#[test]
fn lines_that_sum_others_up_add_no_time() {
    let gpus = analysed(read(RUN), GpuAnalysis);
    let times = |nth: usize| {
        ["compute_ns", "communication_ns", "copy_ns"].map(|key| gpus["gpus"][nth][key].as_i64().unwrap())
    };
    assert_eq!([0, 1].map(times), [[4000, 0, 1000], [12_000, 8000, 0]]);
    let steps = analysed(read(RUN), StepsAnalysis { between: None });
    assert_eq!([0, 1].map(|nth| steps["steps"][nth]["name"].as_str()), ["train 0", "train 1"].map(Some));
}

#[test]
fn a_log_folder_opens_its_latest_run_once() {
    let folder = tempfile::tempdir().unwrap();
    for (run, hosts) in [("2026_01_02_10_00_00", &["a", "b"][..]), ("2026_01_10_09_00_00", &["a"])] {
        let run = folder.path().join("plugins/profile").join(run);
        fs::create_dir_all(&run).unwrap();
        fs::write(run.join("perfetto_trace.json.gz"), gzip(SAMPLER.as_bytes())).unwrap();
        for host in hosts {
            fs::write(run.join(format!("{host}.xplane.pb")), RUN).unwrap();
            fs::write(run.join(format!("{host}.trace.json.gz")), gzip(SAMPLER.as_bytes())).unwrap();
        }
    }
    fs::write(folder.path().join("events.out.tfevents.1.a"), "brain.Event").unwrap();
    for below in ["", "plugins", "plugins/profile", "plugins/profile/2026_01_10_09_00_00"] {
        let trace = open(folder.path().join(below));
        assert_eq!((dump(&trace), trace.warnings()), (dump(&read(RUN)), &[][..]), "{below}");
    }
    assert_eq!(open(folder.path().join("plugins/profile/2026_01_02_10_00_00")).hosts().len(), 2);
}

#[test]
fn a_plane_that_is_cut_before_its_names_keeps_its_events() {
    let trace = read(&RUN[..position(b"fusion") - 12]);
    assert_eq!(rows(&trace, 0), ["#1 0..4, #2 10..11"]);
    assert!(has_warning(&trace, "cut off") && has_warning(&trace, "Names are missing"));
}

fn position(text: &[u8]) -> usize {
    RUN.windows(text.len()).position(|own| own == text).unwrap()
}
