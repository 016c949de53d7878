use serde_json::json;
use tracescape_tests::Folder;
use tracescape_tests::window::Window;

/// Rank 1 waits 900 µs for rank 0 to send it 2 KiB.
fn write_late_sender(folder: &Folder) {
    let events = json!([
        {"ph": "M", "name": "process_name", "pid": 0, "args": {"name": "rank 0"}},
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "rank 1"}},
        {"ph": "X", "pid": 0, "name": "solve", "ts": 0, "dur": 900},
        {"ph": "X", "pid": 0, "name": "MPI_Send", "cat": "mpi", "ts": 900, "dur": 10},
        {"ph": "X", "pid": 1, "name": "MPI_Recv", "cat": "mpi", "ts": 0, "dur": 1000},
        {"ph": "s", "pid": 0, "name": "message", "cat": "message", "id": 1, "ts": 900, "args": {"bytes": 2048}},
        {"ph": "f", "pid": 1, "name": "message", "cat": "message", "id": 1, "ts": 990, "bp": "e"},
    ]);
    folder.write("run.json", events.to_string());
}

#[test]
fn the_command_gives_each_pair_and_its_wait() {
    let folder = Folder::empty();
    write_late_sender(&folder);
    let pair = json!({
        "from": 0, "to": 1, "count": 1, "bytes": 2048,
        "wait_ns": 800_000, "late_sender_ns": 800_000, "late_receiver_ns": 0,
    });
    assert_eq!(folder.ask("analyze messages run.json --from 100us")["pairs"], json!([pair]));
    assert!(folder.succeed("analyze messages run.json").contains("late senders    900 µs"));
}

#[test]
fn flows_show_unasked_and_the_matrix_leads_to_the_call_that_waited() {
    let folder = Folder::for_window();
    write_late_sender(&folder);
    let mut window = Window::open(&folder, &["run.json"], &[]);
    window.wait_for("the message", |status| status["trace"]["bundled"] == json!([1, 1]));
    window.input("key ctrl+8");
    window.see("Senders are rows");
    assert_eq!(window.click(165, 615)["selection"], "MPI_Recv");
}
