//! Being a test of this package, this also makes `cargo test` build the program for `tests/`.

use std::process::Command;

#[test]
fn a_flag_of_one_analysis_is_refused_for_another() {
    for (arguments, expected) in [
        ("analyze profile a --merge-phases", "--merge-phases goes with `analyze lateness`"),
        ("analyze --view b.ron findings a", "--view goes with `analyze views`"),
        ("analyze callgraph a --csv", "--csv is only for `analyze profile`"),
        ("analyze everything a", "critical-path"),
    ] {
        let output =
            Command::new(env!("CARGO_BIN_EXE_tracescape-cli")).args(arguments.split(' ')).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(expected), "{arguments}: {message}");
    }
}
