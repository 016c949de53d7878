use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tracescape_tests::window::Window;
use tracescape_tests::{Folder, Image, succeed};

/// A CPU thread with `steps` tiny steps inside one long slice, which launches a GPU's kernel.
fn write_trace(path: &Path, steps: u32) {
    let mut events = vec![
        json!({"ph": "X", "name": "epoch", "pid": 1, "tid": 1, "ts": 0, "dur": 100_000, "args": {"batch": 7}}),
        json!({"ph": "X", "name": "helper", "pid": 1, "tid": 2, "ts": 20_000, "dur": 30_000}),
        json!({"ph": "X", "name": "kernel", "pid": 2, "tid": 1, "ts": 40_000, "dur": 50_000}),
        json!({"ph": "s", "id": 1, "pid": 1, "tid": 1, "ts": 30_009}),
        json!({"ph": "f", "id": 1, "pid": 2, "tid": 1, "ts": 40_000, "bp": "e"}),
    ];
    events.extend(
        (0..steps)
            .map(|step| json!({"ph": "X", "name": "step", "pid": 1, "tid": 1, "ts": step * 10, "dur": 3 + step / 50 % 6})),
    );
    std::fs::write(path, Value::from(events).to_string()).unwrap();
}

fn span(trace: &Value) -> i64 {
    trace["to"].as_i64().unwrap() - trace["from"].as_i64().unwrap()
}

/// The first coloured pixel of a column, below the minimap, and a little into what it belongs to.
fn first_slice_at(picture: &Image, x: usize) -> (usize, usize) {
    let (_, y) = picture.coloured().find(|&(column, y)| column == x && y > 125).unwrap();
    (x, y + 4)
}

/// Sends input, and checks that the picture changed.
fn visibly(window: &mut Window, input: &str) -> Value {
    let before = window.screenshot();
    let trace = window.input(input);
    assert!(window.screenshot().difference(&before) > 0.003, "{input} changed no picture");
    trace
}

#[test]
fn a_dropped_trace_can_be_zoomed_flown_through_aggregated_and_clicked() {
    let folder = Folder::for_window();
    write_trace(&folder.join("min spår.json"), 10_000);
    let mut window = Window::open(&folder, &[], &[]);
    assert_eq!((window.title().as_str(), &window.status()["trace"]), ("Tracescape", &Value::Null));

    window.drop_files(&["min spår.json"]);
    window.wait_for("the dropped trace", |status| status["trace"]["slices"] == 10_003);
    let whole = window.settle()["trace"].take();
    assert_eq!(window.title(), "min spår.json - Tracescape");
    let (x, y) = first_slice_at(&window.screenshot(), 700);

    // A slice, then the cell below it.
    visibly(&mut window, &format!("mousemove {x} {y}"));
    let clicked = visibly(&mut window, "click 1");
    assert_eq!((&clicked["selection"], &clicked["flows"]), (&json!("epoch"), &json!(1)));
    window.input(&format!("mousemove {x} {}", y + 32));
    assert!(visibly(&mut window, "click 1")["selection"].as_str().unwrap().starts_with("Cell"));
    assert!(span(&visibly(&mut window, "click --repeat 2 --delay 30 1")) < span(&whole) / 200);
    assert_eq!(span(&visibly(&mut window, "key Home")), span(&whole));

    // Zoom and pan.
    let by_key = visibly(&mut window, "key w w w");
    let by_wheel = visibly(&mut window, "keydown ctrl click 4 keyup ctrl");
    assert!(span(&by_wheel) < span(&by_key) && span(&by_key) < span(&whole));
    let panned = window.drag(3, (800, 500), (700, 500));
    assert!(
        panned["from"].as_i64() > by_wheel["from"].as_i64() && (span(&panned) - span(&by_wheel)).abs() <= 1
    );
    assert!(window.drag(1, (500, 500), (600, 500))["selection"].as_str().unwrap().starts_with("Range"));
    assert!(span(&visibly(&mut window, "key f")) < span(&panned) / 5);
    window.input("key Escape Home");

    // Each axis of aggregation.
    let level = whole["level"].as_u64().unwrap();
    assert_eq!(visibly(&mut window, "key --repeat 6 bracketright")["level"], level + 6);
    assert_eq!(window.input("key bracketleft")["level"], level + 5);
    assert_eq!(visibly(&mut window, "key r")["time"], "Raw");
    assert_eq!(visibly(&mut window, "key 0")["level"], level);
    assert_eq!(whole["lanes"], 4);
    assert_eq!(visibly(&mut window, "key minus")["lanes"], 3);
    assert_eq!(visibly(&mut window, "key equal")["lanes"], 4);
    let grouped = visibly(&mut window, "key g");
    assert_eq!((&grouped["grouping"], &grouped["lanes"]), (&json!("Device"), &json!(3)));
    assert_eq!(visibly(&mut window, "key g")["lanes"], 2);
    assert_eq!(window.input("key g g")["grouping"], "Auto");

    // 3D.
    let solid = visibly(&mut window, "key v");
    assert_eq!(solid["view"], "3d");
    let (x, y) = first_slice_at(&window.screenshot(), 700);
    window.input(&format!("mousemove {x} {y}"));
    assert!(visibly(&mut window, "click 1")["selection"].is_string());
    let camera = |trace: &Value, key: &str| trace["camera"][key].as_f64();
    assert!(camera(&window.drag(1, (600, 700), (680, 700)), "yaw") > camera(&solid, "yaw"));
    assert!(camera(&visibly(&mut window, "keydown w sleep 0.3 keyup w"), "slot") < camera(&solid, "slot"));
    assert!(camera(&visibly(&mut window, "click 4"), "zoom") > camera(&solid, "zoom"));

    // Typing goes to the find box and the palette, and not to the keys' commands.
    window.input("key ctrl+f");
    assert_eq!(visibly(&mut window, "type kernel")["time"], "Auto");
    assert_eq!(window.input("key Return")["selection"], "kernel");
    window.input("key ctrl+p");
    window.input("type between");
    assert_eq!(visibly(&mut window, "key Return")["view"], "2d");

    let frames = window.status()["frames"].clone();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(window.status()["frames"], frames, "an idle window draws nothing");
    assert!(window.quit());
}

#[test]
fn the_open_trace_outlasts_a_bad_file_a_cancelled_load_and_its_own_change() {
    let folder = Folder::for_window();
    write_trace(&folder.join("a.json"), 100);
    folder.write("bad.json", "<html>");
    let mut window = Window::open(&folder, &["a.json"], &[]);
    let zoomed = window.input("mousemove 900 600 key w w w w");
    assert!(span(&zoomed) < 90_000_000);

    window.drop_files(&["bad.json"]);
    let status = window.wait_for("a notice", |status| status["notices"][0].is_string());
    assert!(
        status["notices"][0].as_str().unwrap().contains("bad.json: it is an HTML page")
            && status["trace"] == zoomed
    );

    // A pipe that never ends is a load that lasts for as long as the test needs.
    succeed(Command::new("mkfifo").arg(folder.join("endless")));
    window.drop_files(&["endless"]);
    let mut pipe = std::fs::File::create(folder.join("endless")).unwrap();
    window.wait_for("the load", |status| status["loading"] == "Reading");
    window.xdotool("key r");
    window.wait_for("a key to work during the load", |status| {
        status["trace"]["time"] == "Raw" && status["loading"].is_string()
    });
    assert_eq!(window.input("key r Escape"), zoomed);
    assert!((0..1_000).any(|_| pipe.write_all(&[b' '; 4096]).is_err()), "the cancelled loader still reads");

    write_trace(&folder.join("a.json"), 200);
    window.wait_for("the reload", |status| status["trace"]["slices"] == 203);
    let reloaded = window.settle()["trace"].take();
    assert_eq!((&reloaded["from"], &reloaded["to"]), (&zoomed["from"], &zoomed["to"]));

    write_trace(&folder.join("b.json"), 0);
    window.drop_files(&["a.json", "b.json"]);
    window.wait_for("two files as one trace", |status| status["trace"]["slices"] == 206);
}

#[test]
fn the_theme_and_recent_files_outlast_the_window_and_hidpi_scales_it() {
    let folder = Folder::for_window();
    write_trace(&folder.join("a.json"), 10);
    let is_light = |picture: Image| {
        picture.pixels.iter().filter(|pixel| pixel[0] > 200).count() > picture.pixels.len() / 2
    };
    let mut window = Window::open(&folder, &["a.json"], &[]);
    let (_, first_row) = first_slice_at(&window.screenshot(), 700);
    assert!(!is_light(window.screenshot()));
    for input in ["key ctrl+p", "type theme", "key Return"] {
        window.input(input);
    }
    let light = window.screenshot();
    window.input("key question");
    // The backdrop is black of opacity 100 in 255. Blended in linear space, it would leave four fifths.
    let [before, behind] = [&light, &window.screenshot()].map(|picture| f32::from(picture.pixels[0][0]));
    assert!((behind / before - 155.0 / 255.0).abs() < 0.01, "{before} became {behind}");
    assert!(is_light(light) && window.quit());

    let mut window = Window::open(&folder, &[], &[("WINIT_X11_SCALE_FACTOR", "1.5")]);
    assert!(window.screenshot().width == 2160 && is_light(window.screenshot()));
    // The one recent file stands centred below the demos.
    window.input("mousemove 1080 925");
    window.xdotool("click 1");
    window.wait_for("the recent file", |status| status["trace"]["slices"] == 13);
    window.settle();
    let (_, y) = window.screenshot().coloured().find(|&(x, y)| x == 1050 && y > 190).unwrap();
    assert!(y.abs_diff((first_row - 4) * 3 / 2) <= 3);
    assert_eq!(window.click(1050, y + 6)["selection"], "epoch");
}

#[test]
fn the_window_follows_a_running_program() {
    let folder = Folder::for_window();
    let mut heat = folder.example("heat").arg("--long").spawn().unwrap();
    let id = heat.id();
    let signal = |name: &str| succeed(Command::new("sh").args(["-c", &format!("kill -{name} {id}")]));
    while folder.join("heat.tscape").metadata().map_or(0, |file| file.len()) < 20_000 {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    signal("STOP");
    let mut window = Window::open(&folder, &["heat.tscape"], &[]);
    let run_on = |window: &mut Window| {
        let before = window.status()["trace"]["slices"].as_u64().unwrap();
        signal("CONT");
        let status = window
            .wait_for("more slices", |status| status["trace"]["slices"].as_u64() > Some(before + 20_000));
        signal("STOP");
        assert!(status["loading"].is_null() && status["trace"]["live"] == true);
        window.settle()["trace"].take()
    };
    let reaches_end = |trace: &Value| trace["to"].as_i64() >= trace["duration"].as_i64();

    let whole = run_on(&mut window);
    assert!(whole["follows"] == true && whole["from"] == 0 && reaches_end(&whole));
    let zoomed = window.input("mousemove 900 600 key --repeat 12 w");
    let at_end = run_on(&mut window);
    assert!(
        reaches_end(&at_end)
            && span(&at_end) <= span(&zoomed) + 1
            && at_end["from"].as_i64() > zoomed["from"].as_i64()
    );
    assert!(
        window.screenshot().coloured().any(|(x, y)| x > 1_100 && x < 1_130 && y > 130),
        "the newest slices are drawn"
    );

    assert_eq!(window.input("key l")["follows"], false);
    let left_behind = run_on(&mut window);
    assert!(left_behind["from"] == at_end["from"] && !reaches_end(&left_behind));
    assert!(reaches_end(&visibly(&mut window, "key l")));
    heat.kill().unwrap();
    heat.wait().unwrap();
}
