use tracescape_trace::{Progress, open};

use crate::chrome::gzip;
use crate::{dump, has_warning, read, try_read};

const SAMPLE: &str = include_str!("../golden/nsight.sql");

pub fn database(scripts: &[&str]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let connection = rusqlite::Connection::open(&file).unwrap();
    connection.execute_batch(&format!("PRAGMA synchronous = OFF; {}", scripts.concat())).unwrap();
    std::fs::read(file).unwrap()
}

#[test]
fn kernels_and_copies_are_linked_to_the_calls_of_their_own_process() {
    let trace = read(database(&[SAMPLE]));
    let expected = r#"from 1700000000000000000 for 100
track node1 / train / python
  Depth(0) 10..20 "cudaMemcpyAsync" "cuda_runtime" [("correlationId", "1"), ("returnValue", "0")]
  Depth(0) 30..48 "forward" "nvtx" [("domain", "model"), ("nvtx_category", "layers"), ("payload", "7")]
  Depth(0) 80..100 unfinished "backward" "nvtx" []
  Depth(1) 30..40 "cudaLaunchKernel" "cuda_runtime" [("correlationId", "2"), ("returnValue", "0")]
  Depth(1) 42..44 "cuMemAlloc_v2" "cuda_runtime" [("correlationId", "3"), ("returnValue", "2")]
  Depth(2) 32..38 "cuLaunchKernel" "cuda_runtime" [("correlationId", "2"), ("returnValue", "0")]
  Instants 49..49 "ready" "nvtx" []
track node1 / train / loader
  Depth(0) 5..100 "poll" "os_runtime" []
track node1 / train / NVTX ranges
  Depth(0) 0..95 "epoch" "nvtx" []
track node1 / GPU 0 / stream 7
  Depth(0) 2..4 "Memset (Device)" "gpu_memset" [("bytes", "16"), ("correlationId", "99"), ("value", "0")]
  Depth(0) 50..90 "void gemm<float>(int)" "kernel" [("correlationId", "2"), ("gridX", "64")]
track node1 / GPU 0 / uploads
  Depth(0) 18..45 "Memcpy HtoD (Pinned -> Device)" "gpu_memcpy" [("bytes", "4096"), ("correlationId", "1")]
track node1 / rank 1 / thread 6
  Depth(0) 15..25 "cudaGraphLaunch" "cuda_runtime" [("correlationId", "2"), ("returnValue", "0")]
track node1 / GPU 1 / stream 7
  Depth(0) 30..40 "void gemm<float>(int)" "kernel" [("correlationId", "2"), ("gridX", "1")]
  Depth(0) 40..60 "void gemm<float>(int)" "kernel" [("correlationId", "2"), ("gridX", "2")]
flow "launch" from "cudaMemcpyAsync" at 10 to "Memcpy HtoD (Pinned -> Device)" at 18
flow "launch" from "cudaLaunchKernel" at 30 to "void gemm<float>(int)" at 50
flow "launch" from "cudaGraphLaunch" at 15 to "void gemm<float>(int)" at 30
flow "launch" from "cudaGraphLaunch" at 15 to "void gemm<float>(int)" at 40
"#;
    assert_eq!((trace.format(), &*dump(&trace)), ("nsight", expected));
    let left_out = [("links to launches that were not recorded", 1), ("rows of SCHED_EVENTS", 2)];
    assert_eq!((Vec::from_iter(trace.left_out()), trace.warnings()), (left_out.into(), &[][..]));
}

#[test]
fn the_rows_of_one_mpi_call_are_one_slice() {
    let tables = "CREATE TABLE StringIds (id, value);
        INSERT INTO StringIds VALUES (1, 'MPI_Waitall'), (2, 'MPI_Sendrecv');
        CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId, requestHandle);
        INSERT INTO MPI_START_WAIT_EVENTS VALUES
            (0, 5, 7, 1, 100), (0, 5, 8, 1, 100), (0, 5, 7, 1, 101), (5, 6, 7, 1, 100), (0, 5, 7, 1, 102);
        CREATE TABLE MPI_P2P_EVENTS (start, end, globalTid, textId, remoteRank, tag, size);
        INSERT INTO MPI_P2P_EVENTS VALUES (7, 9, 7, 2, 1, 4, 64), (7, 9, 7, 2, 3, 4, 64);";
    let expected = r#"from 0 for 9
track process 0 / thread 7
  Depth(0) 0..5 "MPI_Waitall" "mpi" [("requests", "3")]
  Depth(0) 5..6 "MPI_Waitall" "mpi" []
  Depth(0) 7..9 "MPI_Sendrecv" "mpi" [("remoteRank", "[1,3]"), ("requests", "2"), ("size", "64"), ("tag", "4")]
track process 0 / thread 8
  Depth(0) 0..5 "MPI_Waitall" "mpi" []
"#;
    assert_eq!(dump(&read(database(&[tables]))), expected);
}

#[test]
fn graphs_and_the_calls_of_libraries_are_read() {
    let tables =
        "INSERT INTO StringIds VALUES (100, 'cublasSgemm'), (101, 'cudnnAddTensor'), (102, 'MPI_Send');
        CREATE TABLE CUBLAS_EVENTS AS SELECT 50 start, 51 end, 0x1000005000005 globalTid, 100 nameId;
        CREATE TABLE CUDNN_EVENTS AS SELECT 52 start, 53 end, 0x1000005000005 globalTid, 101 nameId;
        CREATE TABLE MPI_P2P_EVENTS AS SELECT 54 start, 55 end, 0x1000005000005 globalTid, 102 textId, 8 size;
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS
            SELECT 91 start, 92 end, 0x1000005000000 globalPid, 0 deviceId, 7 streamId, 4 graphId;";
    let found = dump(&read(database(&[SAMPLE, tables])));
    for line in [
        r#"50..51 "cublasSgemm" "cublas" []"#,
        r#"52..53 "cudnnAddTensor" "cudnn" []"#,
        r#"54..55 "MPI_Send" "mpi" [("size", "8")]"#,
        r#"91..92 "CUDA graph 4" "kernel" []"#,
    ] {
        assert!(found.contains(line), "{line} in {found}");
    }
}

#[test]
fn the_ids_in_the_names_of_pytorchs_operators_become_arguments() {
    let ranges = "INSERT INTO NVTX_EVENTS (start, end, eventType, globalTid, text) VALUES
        (50, 51, 59, 0x1000005000005, 'aten::mm, op_id = 7'),
        (52, 53, 59, 0x1000005000005, 'aten::mm, seq = 0, op_id = 8, sizes = [[2, 3]], input_op_ids = [(7,0)]'),
        (54, 55, 59, 0x1000005000005, 'step, size = 3');";
    let expected = r#"
  Depth(0) 50..51 "aten::mm" "nvtx" [("op_id", "7")]
  Depth(0) 52..53 "aten::mm" "nvtx" [("input_op_ids", "[(7,0)]"), ("op_id", "8"), ("seq", "0"), ("sizes", "[[2, 3]]")]
  Depth(0) 54..55 "step, size = 3" "nvtx" []
"#;
    let found = dump(&read(database(&[SAMPLE, ranges])));
    assert!(found.contains(expected), "{found}");
}

#[test]
fn a_file_is_read_in_place_and_left_alone() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), database(&[SAMPLE]));
    for (name, content) in [("my run 行 %41.SQLITE", bytes.clone()), ("packed", gzip(&bytes))] {
        let path = folder.path().join(name);
        std::fs::write(&path, &content).unwrap();
        assert_eq!(dump(&open(&[&path], &Progress::default()).unwrap()), dump(&read(&bytes)));
        assert_eq!(std::fs::read(path).unwrap(), content);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn normalised_times_do_not_get_the_start_twice() {
    let normalised =
        "CREATE TABLE META_DATA_EXPORT AS SELECT 'EXPORT_PARAM_TIME_NORMALIZE' AS name, 'true' AS value";
    assert_eq!(read(database(&[SAMPLE, normalised])).start_ns(), 0);
}

const MANY_CALLS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
    INSERT INTO OSRT_API SELECT 100 * i, 100 * i + 50, 1, 8 FROM n;";

#[test]
fn a_cut_file_gives_the_rows_before_the_cut() {
    let bytes = database(&[SAMPLE, MANY_CALLS]);
    let (whole, cut) = (read(&bytes), read(&bytes[..bytes.len() - 5_000]));
    assert!((4_000..whole.slice_count()).contains(&cut.slice_count()), "{}", cut.slice_count());
    assert!(
        has_warning(&cut, "is cut off at byte") && has_warning(&cut, "OSRT_API cannot be read beyond row")
    );
}

#[test]
fn bad_rows_are_counted_with_their_table() {
    let rows = "INSERT INTO OSRT_API VALUES (9, 8, 1, 8), ('soon', 9, 1, 8), (1 << 62, NULL, 1, 8), (1, 2, NULL, 77)";
    let trace = read(database(&[SAMPLE, rows]));
    assert!(has_warning(&trace, "were skipped: 3, the first at row 2 of OSRT_API"), "{:?}", trace.warnings());
    assert!(has_warning(&trace, "shown by their ids: 1, at 77") && dump(&trace).contains("\"#77\""));
}

#[test]
fn no_query_or_expression_of_the_file_is_run() {
    let traps = "CREATE VIEW CUBLAS_EVENTS AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n;
        ALTER TABLE OSRT_API ADD returnValue AS (hex(zeroblob(9999)));";
    assert_eq!(dump(&read(database(&[SAMPLE, traps]))), dump(&read(database(&[SAMPLE]))));
}

#[test]
fn a_report_or_another_database_is_refused_with_the_reason() {
    let refusal = |bytes: &[u8]| try_read(bytes).unwrap_err().to_string();
    assert!(refusal(b"NVIDIA Tegra Profiler Report 36398880.\n").contains("nsys export --type sqlite"));
    assert!(
        refusal(&database(&["CREATE TABLE orders (id)"])).contains("none of the tables of Nsight Systems")
    );
    assert!(refusal(&database(&[SAMPLE])[..300]).contains("300 bytes"));
}

#[test]
fn a_gpu_belongs_to_the_rank_that_launches_its_work() {
    let trace = read(database(&[SAMPLE]));
    let ranks = tracescape_analysis::communication::Ranks::of(&trace);
    let rank_of = |name: &str| {
        ranks.of_devices()[trace.devices().iter().position(|device| device.name() == name).unwrap()]
    };
    assert_eq!([rank_of("GPU 0"), rank_of("GPU 1")], [None, Some(1)]);
}

#[test]
fn a_collective_names_the_communicator_that_its_handle_stood_for_then() {
    let tables = "CREATE TABLE StringIds (id, value);
        INSERT INTO StringIds VALUES (1, 'MPI_Bcast');
        CREATE TABLE MPI_RANKS (globalTid, rank);
        INSERT INTO MPI_RANKS VALUES (7, 3);
        CREATE TABLE MPI_COMMUNICATORS (rank, timestamp, commHandle, localRank, groupRoot, groupRootUid);
        INSERT INTO MPI_COMMUNICATORS VALUES (3, 0, 50, 1, 2, 0), (3, 6, 50, 0, 3, 1), (2, 0, 60, 0, 2, 0);
        CREATE TABLE MPI_COLLECTIVES_EVENTS (start, end, globalTid, textId, commHandle);
        INSERT INTO MPI_COLLECTIVES_EVENTS VALUES (0, 5, 7, 1, 50), (7, 8, 7, 1, 50), (9, 10, 7, 1, 60);";
    let expected = r#"from 0 for 10
track rank 3 / thread 7
  Depth(0) 0..5 "MPI_Bcast" "mpi" [("comm", "2.0"), ("commRank", "1")]
  Depth(0) 7..8 "MPI_Bcast" "mpi" [("comm", "3.1"), ("commRank", "0")]
  Depth(0) 9..10 "MPI_Bcast" "mpi" []
"#;
    assert_eq!(dump(&read(database(&[tables]))), expected);
}
