use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tracescape_tests::{Folder, golden, stderr};

fn fed(command: &mut Command, bytes: &[u8]) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refusal comes before the end.
    let _ = child.stdin.take().unwrap().write_all(bytes);
    child.wait_with_output().unwrap()
}

#[test]
fn a_pipe_gives_what_its_file_gives() {
    let folder = Folder::empty();
    for name in ["sampler.json", "skepu.json", "sampler.paje", "profile.0.0.0", "version-1.tscape"] {
        let bytes = std::fs::read(golden(name)).unwrap();
        folder.write(name, &bytes);
        let expected = folder.ask(&format!("info {name}"));
        for pipe in ["-", "/dev/stdin"] {
            let output = fed(&mut folder.program(&format!("info {pipe} --json")), &bytes);
            assert!(output.status.success(), "{name} on {pipe}: {output:?}");
            let found: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(found, expected, "{name} on {pipe}");
        }
    }
}

/// A zstd frame with a window of 2^`window` bytes: `start`, and then `blocks` times 128 KiB of spaces.
fn zstd(window: u8, start: &[u8], blocks: usize) -> Vec<u8> {
    let raw = (start.len() << 3).to_le_bytes();
    let head = [0x28, 0xb5, 0x2f, 0xfd, 0, (window - 10) << 3];
    [&head, &raw[..3], start, &[2, 0, 0x10, b' '].repeat(blocks), &[1, 0, 0]].concat()
}

#[test]
fn a_file_past_a_limit_is_refused_within_two_gigabytes() {
    let folder = Folder::empty();
    let event = |id: usize| format!(r#"{{"ph":"i","ts":0,"pid":{id}}}"#);
    // Few blocks between two events, so that no value is too long.
    let bomb = zstd(20, event(0).as_bytes(), 100).repeat(10_000);
    for (bytes, cause) in [
        (bomb, "1000 times as many"),
        (zstd(31, event(0).as_bytes(), 1), "zstd window"),
        ((0..1_100_000).map(event).collect::<String>().into_bytes(), "1048576 devices"),
    ] {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"ulimit -v 2000000 && exec "$0" info --no-cache -"#]);
        // Each thread sets address space aside.
        shell.arg(folder.beside("tracescape").get_program()).env("RAYON_NUM_THREADS", "2");
        let output = fed(&mut shell, &bytes);
        let message = stderr(&output);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{cause}: {message}");
    }
}
