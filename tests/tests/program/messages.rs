use serde_json::json;
use tracescape_tests::window::Window;
use tracescape_tests::{ask, succeed};

use crate::window::ONE_AT_A_TIME;

/// Rank 1 waits 900 µs for rank 0 to send it 2 KiB.
fn late_sender() -> tempfile::TempDir {
    let events = json!([
        {"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "rank 0"}},
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "rank 1"}},
        {"ph": "X", "pid": 0, "name": "solve", "ts": 0, "dur": 900},
        {"ph": "X", "pid": 0, "name": "MPI_Send", "cat": "mpi", "ts": 900, "dur": 10},
        {"ph": "X", "pid": 1, "name": "MPI_Recv", "cat": "mpi", "ts": 0, "dur": 1000},
        {"ph": "s", "pid": 0, "name": "message", "cat": "message", "id": 1, "ts": 900, "args": {"bytes": 2048}},
        {"ph": "f", "pid": 1, "name": "message", "cat": "message", "id": 1, "ts": 990, "bp": "e"},
    ]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("run.json"), events.to_string()).unwrap();
    folder
}

#[test]
fn the_command_gives_each_pair_and_its_wait() {
    let folder = late_sender();
    let pair = json!({
        "from": 0, "to": 1, "count": 1, "bytes": 2048,
        "wait_ns": 800_000, "late_sender_ns": 800_000, "late_receiver_ns": 0,
    });
    assert_eq!(ask(folder.path(), "analyze messages run.json --from 100us")["pairs"], json!([pair]));
    assert!(succeed(folder.path(), "analyze messages run.json").contains("late senders     900 µs"));
}

#[test]
fn flows_show_unasked_and_the_matrix_leads_to_the_call_that_waited() {
    let _turn = ONE_AT_A_TIME.lock();
    let folder = late_sender();
    let mut window = Window::open(folder.path(), &["run.json"], &[]);
    window.wait_for("the message", |status| status["trace"]["bundled"] == json!([1, 1]));
    window.input("key ctrl+8");
    window.wait_for("the matrix", |status| status["trace"]["message_cells"] == 1);
    window.input("mousemove 165 615");
    assert_eq!(window.input("click 1")["selection"], "MPI_Recv");
}
