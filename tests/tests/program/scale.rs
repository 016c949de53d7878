use std::fs;
use std::io::Write;
use std::process::Command;

use tracescape_tests::window::Window;
use tracescape_tests::{Folder, stderr, succeed};

#[test]
fn json_far_larger_than_the_budget_converts_is_cached_and_draws_as_in_core() {
    let folder = Folder::empty();
    let entries = || fs::read_dir(folder.join("cache")).map_or(0, Iterator::count);
    folder.succeed("generate --events 300000 --tracks 5 -o a.json");
    let whole = folder.ask("info a.json --in-core");
    assert_eq!((&folder.ask("info a.json --memory 1MiB --no-cache"), entries()), (&whole, 0));
    folder.succeed("--memory 1MiB convert a.json -o b.tscape");
    assert_eq!((&folder.ask("info a.json"), entries()), (&whole, 1));
    assert_eq!(
        folder.ask("cells b.tscape --level 22 --memory 1MiB"),
        folder.ask("cells a.json --level 22 --in-core")
    );
    for (name, option) in
        [("cached", "--memory 1MiB"), ("spilled", "--memory 1MiB --no-cache"), ("whole", "--in-core")]
    {
        folder.succeed(&format!("render a.json --size 900x500 --flows -o {name}.png {option}"));
    }
    let [cached, spilled, whole] = ["cached.png", "spilled.png", "whole.png"].map(|name| folder.image(name));
    assert!(cached == whole && spilled == whole);
    assert_eq!(folder.run("info a.json --memory lots").status.code(), Some(2));
}

#[test]
fn a_command_fails_on_a_damaged_block_of_a_paged_file_and_only_warns_of_a_useless_cache() {
    let folder = Folder::empty();
    folder.succeed("generate --events 50000 --tracks 2 -o a.tscape");
    folder.succeed("convert a.tscape -o a.json");
    let mut bytes = folder.read("a.tscape");
    let block = bytes.windows(8).position(|bytes| bytes == b"\xf7TSFBLOK").unwrap();
    bytes[block + 30] ^= 1;
    folder.write("a.tscape", bytes);
    assert!(folder.fail("convert a.tscape --memory 1MiB -o b.json").contains(&format!("byte {block}")));
    assert!(!folder.join("b.json").exists());

    let limited = format!(
        "ulimit -f 8; TRACESCAPE_CACHE=own TMPDIR=. {} info a.json --memory 1MiB",
        folder.beside("tracescape").get_program().display()
    );
    let limited = Command::new("sh").args(["-c", &limited]).current_dir(folder.path()).output().unwrap();
    let said = stderr(&limited);
    assert!(
        limited.status.success() && said.contains("scratch file") && said.contains("not cached"),
        "{said}"
    );
    assert!(
        String::from_utf8_lossy(&limited.stdout).contains("50,000")
            && fs::read_dir(folder.join("own")).unwrap().count() == 0
    );

    folder.write("cache", "a file is in the way");
    let warned = folder.run("info a.json --memory 1MiB");
    assert!(warned.status.success() && stderr(&warned).contains("not cached"));
}

#[test]
fn bench_records_each_of_its_frames_with_the_passes_of_the_gpu() {
    let folder = Folder::empty();
    let report = folder.ask("bench --demo --frames 8 --size 640x360 --record own.tscape");
    let own = folder.ask("info own.tscape");
    let count = |name: &str| {
        own["top"].as_array().unwrap().iter().find(|top| top["name"] == name).unwrap()["count"].clone()
    };
    assert_eq!([count("frame"), count("draw"), count("Opening")], [10, 10, 1]);
    assert!(
        own["warnings"] == serde_json::json!([])
            && report["views"]["3d"]["pass_ms"]["draw"].as_f64() > Some(0.0)
    );
}

#[test]
fn the_window_pages_bundles_times_itself_and_survives_its_file_being_spoiled() {
    let folder = Folder::for_window();
    folder.succeed("generate --events 1000000 --tracks 4 -o a.tscape");
    // A change through a second name in another folder is not seen, so there is no reload.
    fs::create_dir(folder.join("other")).unwrap();
    fs::hard_link(folder.join("a.tscape"), folder.join("other/a")).unwrap();
    let mut window = Window::open(&folder, &["a.tscape", "--memory", "16MiB"], &[]);
    let bundled = window.input("key F3 F4 b");
    assert!(bundled["bundled"][0].as_u64() > Some(10) && window.status()["timed_frames"].as_u64() > Some(0));
    assert!((1..=5 << 20).contains(&bundled["paged_in"].as_u64().unwrap()));

    fs::File::options().write(true).open(folder.join("other/a")).unwrap().set_len(5_000).unwrap();
    window.input("mousemove 700 300 key --repeat 30 w");
    let notices = window.settle()["notices"].to_string();
    assert!(notices.contains("a.tscape") && notices.contains("cut off"), "{notices}");

    window.xdotool("key F4");
    window.wait_for("its own trace", |status| status["trace"]["name"] == "tracescape-itself.tscape");
}

#[test]
fn an_import_is_drawn_as_it_comes_and_cancelling_it_brings_back_what_was_open() {
    let folder = Folder::for_window();
    let path = folder.join("pipe");
    succeed(Command::new("mkfifo").arg(&path));
    let mut window = Window::open(&folder, &["--demo"], &[]);
    let before = window.input("mousemove 700 300 key w");
    for is_cancelled in [true, false] {
        window.drop_files(&["pipe"]);
        let (mut pipe, mut written) = (fs::File::options().write(true).open(&path).unwrap(), 0);
        while window.status()["preview"] != true || window.status()["trace"].is_null() {
            let event = |index: u64| {
                format!("{{\"ph\":\"X\",\"name\":\"a\",\"tid\":1,\"ts\":{index},\"dur\":0.5}}\n")
            };
            pipe.write_all((written..written + 5_000).map(event).collect::<String>().as_bytes()).unwrap();
            written += 5_000;
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        assert!(window.status()["trace"]["name"] == "pipe" && !window.title().contains("pipe"));
        if is_cancelled {
            assert_eq!(window.input("key Escape"), before);
            while pipe.write_all(&[b' '; 4096]).is_ok() {}
        } else {
            drop(pipe);
            let whole = window.settle()["trace"].take();
            assert!(whole["slices"] == written && whole["to"].as_i64() >= whole["duration"].as_i64());
        }
    }
}
