//! Reliefs, guided flights and animations, from the command line and in the window.

use std::io::Cursor;

use tracescape_tests::Folder;
use tracescape_tests::window::Window;

#[test]
fn render_draws_each_measure_and_finding_and_says_what_a_run_lacks() {
    let folder = Folder::empty();
    folder.succeed("generate --halo 64 --messages 8000 -o a.tscape");
    folder.succeed("generate --halo 64 --messages 8000 --seed 2 -o b.tscape");
    let views = [
        "--height load",
        "--height wait",
        "--height lateness",
        "--height cost",
        "--height change --compare b.tscape",
    ];
    let views =
        views.into_iter().chain(["--height stack", "--layout grid", "--layout grid --at 6ms", "--finding 1"]);
    let mut pictures = Vec::new();
    for view in views {
        folder.succeed(&format!("render a.tscape {view} --size 640x400 -o now.png"));
        let picture = folder.image("now.png");
        assert!(pictures.iter().all(|other| picture.difference(other) > 0.01), "{view}");
        pictures.push(picture);
    }
    assert!(folder.fail("render a.tscape --finding 9 -o now.png").contains("--finding 9: the run has"));
    assert!(folder.fail("render --demo --height cost -o now.png").contains("needs ranks that communicate"));
    for usage in ["--height change", "--view 2d --layout grid", "--finding 0", "--layout grid --height stack"]
    {
        assert_eq!(
            folder.run(&format!("render a.tscape {usage} -o now.png")).status.code(),
            Some(2),
            "{usage}"
        );
    }
}

#[test]
fn a_playback_is_an_animated_png_whose_first_frame_is_whole() {
    let folder = Folder::empty();
    folder.succeed("generate --halo 16 --messages 600 -o a.tscape");
    folder.succeed(
        "render a.tscape --layout grid --height wait --animate playback --size 240x200 -o played.png",
    );
    let mut reader = png::Decoder::new(Cursor::new(folder.read("played.png"))).read_info().unwrap();
    let (frames, mut pixels) = (reader.info().animation_control.unwrap().num_frames, vec![0; 4 * 240 * 200]);
    assert!((100..=160).contains(&frames), "{frames}");
    for nth in 0..frames {
        reader.next_frame(&mut pixels).unwrap();
        assert_eq!(pixels.chunks(4).all(|pixel| pixel[3] == 255), nth == 0);
    }
}

#[test]
fn the_training_demo_opens_on_its_terrain_and_can_be_scrubbed_on_the_grid_and_toured() {
    let folder = Folder::for_window();
    let mut window = Window::open(&folder, &["--demo=training"], &[]);
    let status = window.wait_for("a terrain", |status| status["trace"]["measure"] == "Load");
    assert!(status["trace"]["name"].as_str().unwrap().contains("simulated"));
    assert_eq!(window.input("key 8")["measure"], "Wait");
    assert_eq!(window.input("key 4")["grid"], true);
    // The minimap is a scrubber too.
    let playhead = window.click(700, 85)["playhead"].as_i64().unwrap();
    assert!(window.click(900, 85)["playhead"].as_i64().unwrap() > playhead);
    assert!(window.input("key 6")["measure"].is_null());

    window.xdotool("key F5");
    let status = window.wait_for("a sight", |status| status["trace"]["measure"] == "Cost");
    assert!(status["trace"]["sight"].as_str().unwrap().starts_with("collective wait"));
    assert!(window.input("key Escape")["sight"].is_null());
}
