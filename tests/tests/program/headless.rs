use tracescape_tests::Folder;

#[test]
fn the_program_without_graphics_answers_as_the_whole_one_does() {
    let folder = Folder::empty();
    let headless = |words: &str| folder.beside("tracescape-cli").args(words.split(' ')).output().unwrap();
    assert!(headless("generate --halo 4 --events 500 -o a.tscape").status.success());
    for arguments in ["info a.tscape", "analyze lateness a.tscape --json", "diff a.tscape a.tscape --csv"] {
        assert_eq!(String::from_utf8(headless(arguments).stdout).unwrap(), folder.succeed(arguments));
    }
    assert_eq!(headless("render a.tscape -o a.png").status.code(), Some(2));
}
