//! Each line of `program.rs` with a comment has an error that says those words, and no other line has one.

use std::collections::BTreeMap;
use std::process::Command;

#[test]
fn misuse_is_an_error_at_the_users_line() {
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/misuse/program.rs");
    // The library that cargo has just built. trybuild would build wgpu again, and compare rustc's own wording.
    let built = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let library = (built.read_dir().unwrap().map(Result::unwrap))
        .filter(|own| own.file_name().to_string_lossy().starts_with("libtracescape_runtime-"))
        .filter(|own| own.path().extension().unwrap() == "rlib")
        .max_by_key(|own| own.metadata().unwrap().modified().unwrap())
        .unwrap();
    let out = tempfile::tempdir().unwrap();
    let output = Command::new("rustc")
        .args([program, "--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short"])
        .arg(format!("--out-dir={}", out.path().display()))
        .arg(format!("-Ldependency={}", built.display()))
        .arg(format!("--extern=tracescape_runtime={}", library.path().display()))
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    let mut errors = BTreeMap::<usize, String>::new();
    for error in said.lines().filter(|line| line.contains(": error")) {
        let line = error.strip_prefix(program).expect(error).split(':').nth(1).unwrap();
        errors.entry(line.parse().unwrap()).or_default().push_str(error);
    }
    for (nth, line) in include_str!("program.rs").lines().enumerate() {
        match (line.split_once(" // "), errors.get(&(nth + 1))) {
            (Some((_, words)), Some(error)) if error.contains(words) => {}
            (None, None) => {}
            _ => panic!("{line}\n\n{said}"),
        }
    }
}
