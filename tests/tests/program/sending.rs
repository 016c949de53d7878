//! Reports, copied views and exported selections.

use serde_json::json;
use tracescape_tests::window::Window;
use tracescape_tests::{Folder, stderr, succeed};

const NAME: &str = "<script>alert(1)</script>\"><img src=x onerror=alert(2)>";

fn page(folder: &Folder) -> String {
    String::from_utf8(folder.read("a.html")).unwrap()
}

/// A call that is repeated on the same input, at line 2 of `a.cpp`.
fn write_run(folder: &Folder, file: &str, micros: u64) {
    let call = |nth: u64| {
        json!({"type": "skeleton_call", "label": NAME, "pattern": "Map", "backend": NAME, "file": "a.cpp", "line": 2,
            "elwise_inputs": [1], "outputs": [2], "start": 1_000 * nth, "end": 1_000 * nth + micros})
    };
    folder.write(file, json!(Vec::from_iter((0..9).map(call))).to_string());
    folder.write("src/a.cpp", "int main() {\n    secret<b>(x);\n}\n");
}

#[test]
fn a_report_has_a_picture_for_each_finding_and_no_markup_of_the_trace() {
    let folder = Folder::empty();
    write_run(&folder, "<i>.json", 400);
    write_run(&folder, "b.json", 600);
    folder.succeed("report <i>.json --compare b.json -o a.html");
    let (page, findings) =
        (page(&folder), folder.ask("analyze findings <i>.json")["findings"].as_array().unwrap().len());
    assert!(findings > 0 && page.matches("<article>").count() == findings);
    assert_eq!(
        [page.matches("<img").count(), page.matches("src=\"data:image/png;base64,iVBOR").count()],
        [findings + 1; 2]
    );
    assert!(page.contains("&lt;i&gt;.json") && page.contains("alert(") && page.contains("+50%"));
    for markup in ["<script", "<i>", "http:", "https:", "secret", folder.path().to_str().unwrap()] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn a_report_quotes_source_when_asked_and_needs_no_adapter() {
    let folder = Folder::empty();
    write_run(&folder, "a.json", 400);
    let output = folder
        .program("report a.json -o a.html --sources=src")
        .env("WGPU_ADAPTER_NAME", "none")
        .output()
        .unwrap();
    assert!(output.status.success() && stderr(&output).contains("no pictures"));
    let without_adapter = page(&folder);
    assert!(without_adapter.contains("secret&lt;b&gt;(x);") && !without_adapter.contains("<img"));
    succeed(folder.beside("tracescape-cli").args("report a.json -o a.html --sources=src".split(' ')));
    assert_eq!(page(&folder), without_adapter);
    assert_eq!(folder.run("report a.json -o a.html --sources=nowhere").status.code(), Some(2));
}

/// Of workspace version 1: the filter `dot`, and the range from 1 to 3 µs.
const VIEW: &str = "eNrTKEstKs7Mz7My1EnLzClJLbJSSskvUdIpyEzOTk2x0ihOzUlNLgGygvNzUzWCEvPSUzUMDQwMdIyBhKamTmJeYk5lMVA-ILGoBCGj45efl6qpqQkA9rEdwg";

#[test]
fn a_copied_view_opens_with_its_selection_which_is_exported() {
    let folder = Folder::for_window();
    let slice = |nth: u64| json!({"ph": "X", "name": "dot", "pid": 1, "tid": 1, "ts": nth, "dur": 0.5});
    folder.write("a.json", json!(Vec::from_iter((0..9).map(slice))).to_string());
    let bare = [("PATH", "/nowhere"), ("DBUS_SESSION_BUS_ADDRESS", "disabled:")];
    let mut window = Window::open(&folder, &["a.json", "--show", VIEW], &bare);
    window.see("9 found");
    window.input("key ctrl+f End ctrl+l");
    window.see("of 2 slices");
    window.input("key ctrl+p");
    window.input("type export");
    window.input("key Return");
    window.wait_for("the dialog", |status| {
        status["dialog"].as_str().is_some_and(|dialog| dialog.starts_with("File"))
    });
    window.input("key Return");
    window.wait_for("the file", |_| folder.join("selection.json").exists());
    assert_eq!(folder.ask("info selection.json")["slices"], 2);
    assert!(stderr(&folder.run(&format!("a.json --show {}", &VIEW[..60]))).contains("cut off"));
}
