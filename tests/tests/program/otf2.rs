use std::path::Path;

use serde_json::json;
use tracescape_tests::{ask, succeed};

#[test]
fn an_otf2_archive_keeps_its_messages_through_convert() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../trace/tests/golden/otf2");
    std::os::unix::fs::symlink(golden, folder.join("run")).unwrap();
    let info = ask(folder, "info run/mixed.otf2");
    assert_eq!(
        [&info["format"], &info["slices"], &info["warnings"]],
        [&json!("otf2"), &json!(80), &json!([])]
    );
    succeed(folder, "convert run/mixed -o a.tscape");
    for file in ["run/mixed.otf2", "a.tscape"] {
        let messages = ask(folder, &format!("analyze messages {file}"));
        assert_eq!([&messages["count"], &messages["bytes"]], [22, 24_211]);
    }
}
