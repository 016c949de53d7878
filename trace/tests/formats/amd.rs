//! One run, as each of AMD's three formats has it.

use std::fs;

use tracescape_analysis::analyses::gpu::GpuAnalysis;
use tracescape_trace::Trace;

use crate::nsight::database;
use crate::{analysed, flows, golden, has_warning, open, paths, read, rows, try_read};

const RPD: &str = include_str!("../golden/rpd.sql");
const ROCPD: &str = include_str!("../golden/rocpd.sql");
const KERNELS: &str = include_str!("../golden/rocprof/7_kernel_trace.csv");

fn all() -> [Trace; 3] {
    [open(golden("rocprof")), read(database(&[RPD])), read(database(&[ROCPD]))]
}

#[test]
fn calls_are_joined_to_their_kernels_and_copies() {
    let places = [
        ["process 7 / thread 7", "GPU (agent 4) / stream 1"],
        ["process 7 / thread 7", "GPU 2 / queue 0"],
        ["node7 / train / thread 7", "node7 / GPU 2 / stream 1"],
    ];
    for (trace, places) in all().into_iter().zip(places) {
        assert_eq!(
            (paths(&trace), trace.warnings(), trace.left_out().len()),
            (places.map(String::from).into(), &[][..], 0)
        );
        let calls =
            "hipMemcpyAsync 0..1, hipLaunchKernel 2..3, hipExtLaunchKernel 3..4, hipDeviceSynchronize 4..19";
        assert_eq!(rows(&trace, 0), ["step, the first 0..19", calls]);
        assert_eq!(
            rows(&trace, 1),
            ["Memcpy HtoD 1..4, add(float*, int) 5..11, ncclDevKernel_Generic(ncclDevComm*) 11..18"]
        );
        let joined = [
            "hipExtLaunchKernel → ncclDevKernel_Generic(ncclDevComm*)",
            "hipLaunchKernel → add(float*, int)",
            "hipMemcpyAsync → Memcpy HtoD",
        ];
        assert_eq!(flows(&trace), joined);
        let gpu = &analysed(trace, GpuAnalysis)["gpus"][0];
        assert_eq!(
            ["compute_ns", "communication_ns", "copy_ns"].map(|key| gpu[key].as_i64()),
            [6000, 7000, 3000].map(Some)
        );
    }
}

#[test]
fn a_folder_has_each_process_once_and_apart() {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(golden("rocprof")).unwrap().map(Result::unwrap) {
        for process in ["7", "8", "9"] {
            fs::copy(
                file.path(),
                folder.path().join(file.file_name().to_str().unwrap().replace('7', process)),
            )
            .unwrap();
        }
    }
    fs::write(folder.path().join("9_results.db"), database(&[ROCPD])).unwrap();
    let trace = open(folder.path());
    assert_eq!(
        (trace.hosts().len(), trace.slice_count(), trace.flows().len(), trace.warnings()),
        (3, 24, 9, &[][..])
    );
    let host = |end: tracescape_trace::FlowEnd| trace.path(end.slice.track)[0];
    assert!(trace.flows().all(|flow| host(flow.from) == host(flow.to)));
}

#[test]
fn what_a_spreadsheet_makes_of_it_is_read_or_refused() {
    let plain = rows(&read(KERNELS), 0);
    let semicolons = KERNELS.replace(", ", "\0").replace(',', ";").replace('\0', ", ").replace('"', "");
    let titled = format!("Run 7,,\r\n\r\n{}", KERNELS.replacen("Kernel_Name", "Kernel name ", 1));
    for text in
        [titled, format!("sep=;\n{semicolons}"), semicolons.replace(';', "\t"), format!("{semicolons};;;\n")]
    {
        let trace = read(&text);
        assert_eq!((rows(&trace, 0), trace.warnings()), (plain.clone(), &[][..]), "{text}");
    }
    let summed = read(KERNELS.replace(",6000,12000,", ",6000.0,\"12,000\",") + ",,,,,,7,18000,31000,1280\n");
    assert!(rows(&summed, 0) == plain && has_warning(&summed, "totals"));
    let message =
        try_read(KERNELS.replace(",12000,19000", ",8.81933E+15,8.81933E+15")).unwrap_err().to_string();
    assert!(message.contains("spreadsheet") && message.contains("line 3"), "{message}");
    let cut = read(&KERNELS[..KERNELS.len() - 8]);
    assert!(cut.slice_count() == 1 && has_warning(&cut, "cut off"));
}
