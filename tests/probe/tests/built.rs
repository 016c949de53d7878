//! Being a test of this package, this also makes `cargo test` build the probe for the window tests.

#[test]
fn the_probe_takes_the_arguments_of_the_program() {
    let output =
        std::process::Command::new(env!("CARGO_BIN_EXE_tracescape-probe")).arg("--version").output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap(),
        concat!("tracescape ", env!("CARGO_PKG_VERSION"), "\n")
    );
}
