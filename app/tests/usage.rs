//! Being a test of this package, this also makes `cargo test` build the program for `tests/`.

use std::process::Command;

#[test]
fn bad_usage_exits_with_2_and_says_what_is_expected() {
    for (arguments, expected) in [
        ("info", "<FILE>"),
        ("--frobnicate", "unexpected argument"),
        ("render a -o b.jpg", "must end in .png"),
        ("render a -o b.png --size 0x9", "1920x1080"),
        ("render a -o b.png --level 63", "from 0 to 62"),
        ("render a -o b.png --from 5", "with a unit"),
        ("cells a --level 3 --from 2ms --to 1ms", "later than --from"),
        ("convert a -o b.csv", ".tscape or .json or .parquet"),
        ("--manual=fly", "no such command"),
        ("generate --events 0 -o a.json", "--events"),
    ] {
        let output =
            Command::new(env!("CARGO_BIN_EXE_tracescape")).args(arguments.split(' ')).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn man_pages_and_completions_know_the_options() {
    for (arguments, expected) in [
        ("--manual", r"tracescape\-render(1)"),
        ("--manual render", r"colour\-by"),
        ("--completions=zsh", "--colour-by"),
    ] {
        let output =
            Command::new(env!("CARGO_BIN_EXE_tracescape")).args(arguments.split(' ')).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains(expected), "{arguments}");
    }
}
