use tracescape_tests::Folder;

#[test]
fn a_paje_file_has_the_time_unit_that_is_given_and_keeps_its_messages_when_converted() {
    let folder = Folder::empty();
    folder.write("a", include_str!("../../../trace/tests/golden/sampler.paje"));
    assert_eq!(folder.ask("info a")["end_ns"], 12_000);
    assert_eq!(folder.ask("info a --time-unit ms")["end_ns"], 12);
    for copy in ["b.tscape", "b.json"] {
        folder.succeed(&format!("convert a -o {copy}"));
        assert_eq!(folder.ask(&format!("analyze messages {copy}"))["bytes"], 1040);
    }
}
