use tracescape_tests::{ask, succeed};

#[test]
fn a_paje_file_has_the_time_unit_that_is_given_and_keeps_its_messages_when_converted() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("a"), include_str!("../../../trace/tests/golden/sampler.paje")).unwrap();
    assert_eq!(ask(folder, "info a")["end_ns"], 12_000);
    assert_eq!(ask(folder, "info a --time-unit ms")["end_ns"], 12);
    for copy in ["b.tscape", "b.json"] {
        succeed(folder, &format!("convert a -o {copy}"));
        assert_eq!(ask(folder, &format!("analyze messages {copy}"))["bytes"], 1040);
    }
}
