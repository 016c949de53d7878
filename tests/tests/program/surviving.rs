//! What a desktop and its user do to a window.

use std::io::Write;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use tracescape_tests::window::Window;
use tracescape_tests::{Folder, golden, stderr, succeed};

#[test]
fn a_lost_device_costs_neither_the_trace_nor_the_view() {
    let folder = Folder::for_window();
    folder.succeed("generate --events 20000 --tracks 4 -o a.tscape");
    let mut window = Window::open(&folder, &["a.tscape"], &[("PROBE_SABOTAGE", "1")]);
    let zoomed = window.input("mousemove 700 400 key w w w mousemove 700 5");
    let before = window.screenshot();
    for (losses, key) in (1..).zip(["F8", "F9", "F10"]) {
        window.xdotool(&format!("key {key}"));
        window.wait_for(key, |status| status["lost_devices"] == losses);
        let status = window.settle();
        assert!(status["notices"].to_string().contains("Drawing goes on with llvmpipe"), "{status}");
        assert_eq!(status["trace"], zoomed);
        // The notice lies over the lower part.
        let upper = 0..before.width * 500;
        // The new device compiles its shaders between the status and the picture.
        let mut pictures =
            (0..300).map(|_| window.screenshot()).inspect(|_| sleep(Duration::from_millis(100)));
        assert!(pictures.any(|now| now.pixels[upper.clone()] == before.pixels[upper.clone()]), "after {key}");
    }
    assert_eq!(window.input("key v")["view"], "3d");
    assert!(window.quit());
}

#[test]
fn a_window_comes_back_from_one_pixel_and_from_being_minimised() {
    let folder = Folder::for_window();
    folder.succeed("generate --events 20000 --tracks 4 -o a.tscape");
    let mut window = Window::open(&folder, &["a.tscape"], &[]);
    let (id, whole) = (window.id, window.input("mousemove 2100 1200 key v"));
    for size in ["1 1", "1 860", "1440 1", "60 40"] {
        window.input(&format!("windowsize --sync {id} {size}"));
        window.input("key v v");
    }
    // That is what a window manager does to minimise it.
    window.xdotool(&format!("windowunmap --sync {id}"));
    folder.succeed("generate --events 30000 --tracks 4 -o a.tscape");
    window.wait_for("a reload while minimised", |status| status["trace"]["slices"] == 30_000);
    window.input(&format!("windowmap --sync {id} windowsize --sync {id} 1440 860 windowfocus --sync {id}"));
    assert_eq!(window.input("key Home")["lanes"], whole["lanes"]);
    assert!(window.screenshot().coloured().count() > 20_000 && window.quit());
}

#[test]
fn vulkans_validation_layers_find_no_fault_in_2d_or_3d() {
    // The filter is for naga, which gives every struct and array a layout: gfx-rs/wgpu 7696.
    const SETTINGS: &str = "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = layers.log
khronos_validation.report_flags = error
khronos_validation.message_id_filter = VUID-StandaloneSpirv-None-10684
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT,\
VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT
";
    let folder = Folder::for_window();
    folder.write("vk_layer_settings.txt", SETTINGS);
    let layers = [("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")];
    let mut window = Window::open(&folder, &["--demo"], &layers);
    for input in ["mousemove 700 400 key w w", "key v", "key w 2", "key v"] {
        window.input(input);
    }
    assert!(window.quit());
    let log = std::fs::read_to_string(folder.join("layers.log")).expect("the layers are installed");
    assert_eq!(log, "");
}

#[test]
fn a_new_window_is_no_larger_than_its_screen() {
    let folder = Folder::for_window();
    // At this scale, the screen of 2200×1300 has room for 1100×650 points, of which 100 are left for its bars.
    let window = Window::open(&folder, &[], &[("WINIT_X11_SCALE_FACTOR", "2")]);
    let picture = window.screenshot();
    assert_eq!((picture.width, picture.pixels.len()), (2200, 2200 * 1100));
}

#[test]
fn a_second_drop_takes_the_place_of_the_load_that_is_under_way() {
    let folder = Folder::for_window();
    folder.succeed("generate --events 500 -o second.tscape");
    succeed(Command::new("mkfifo").arg(folder.join("endless")));
    let mut window = Window::open(&folder, &[], &[]);
    window.drop_files(&["endless"]);
    let mut pipe = std::fs::File::create(folder.join("endless")).unwrap();
    window.wait_for("the first load", |status| status["loading"] == "Reading");
    window.drop_files(&["second.tscape"]);
    window.wait_for("the second trace", |status| status["trace"]["slices"] == 500);
    let event = format!(r#"{{"ph":"X","ts":0,"dur":1}}{:4000}"#, "");
    assert!((0..1_000).any(|_| pipe.write_all(event.as_bytes()).is_err()), "the first loader still reads");
    let status = window.settle();
    assert_eq!((&status["trace"]["name"], &status["notices"]), (&json!("second.tscape"), &json!([])));
}

fn write_named(folder: &Folder, name: &str) {
    let slice = json!([{"ph": "X", "name": name, "ts": 0, "dur": 10}]);
    folder.write("named.json", slice.to_string());
}

#[test]
fn letters_of_other_scripts_are_drawn_with_the_fonts_of_the_system() {
    let folder = Folder::for_window();
    let rendered = |name: &str| {
        write_named(&folder, name);
        let output = folder.run("render named.json --size 500x200 -o a.png");
        (folder.image("a.png"), stderr(&output))
    };
    // Boxes would all be alike.
    for names in [["行列", "計算"], ["행렬", "계산"], ["אב", "גד"], ["سلام", "حساب"]] {
        let [(one, complaint), (other, _)] = names.map(rendered);
        assert!(one != other && complaint.is_empty(), "{names:?}: {complaint}");
    }
    assert!(rendered("\u{5FFFD}").1.contains("No installed font has U+5FFFD"));

    write_named(&folder, "行列");
    let mut window = Window::open(&folder, &["named.json"], &[]);
    window.wait_for("a font", |status| status["system_fonts"] == 1);
    assert_eq!(window.settle()["notices"], json!([]));
}

#[test]
fn a_monkey_sends_ten_thousand_actions() {
    let folder = Folder::for_window();
    for name in ["sampler.json", "sampler.paje", "skepu.json", "profile.0.0.0", "views-1.ron", "sampler.txt"]
    {
        folder.write(&format!("files/{name}"), std::fs::read(golden(name)).unwrap());
    }
    folder.succeed("generate --halo 16 --events 3000 -o files/halo.tscape");
    folder.succeed("generate --halo 4 --events 500 -o files/halo.parquet");
    let seed = std::env::var("MONKEY_SEED").unwrap_or("1".to_owned());
    let printed = Window::run_to_end(&folder, &[("PROBE_MONKEY", &seed)]);
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert!(report["actions"] == 10_000 && report["met"].as_array().unwrap().len() > 15, "{report}");
}
