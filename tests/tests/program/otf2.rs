use serde_json::json;
use tracescape_tests::{Folder, golden};

#[test]
fn an_otf2_archive_keeps_its_messages_through_convert() {
    let folder = Folder::empty();
    std::os::unix::fs::symlink(golden("otf2"), folder.join("run")).unwrap();
    let info = folder.ask("info run/mixed.otf2");
    assert_eq!(info["format"], "otf2");
    assert_eq!(info["slices"], 80);
    assert_eq!(info["warnings"], json!([]));
    folder.succeed("convert run/mixed -o a.tscape");
    for file in ["run/mixed.otf2", "a.tscape"] {
        let messages = folder.ask(&format!("analyze messages {file}"));
        assert_eq!([&messages["count"], &messages["bytes"]], [22, 24_211]);
    }
}
