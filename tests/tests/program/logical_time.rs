use tracescape_tests::Folder;
use tracescape_tests::window::Window;

#[test]
fn one_key_switches_time_and_keeps_the_selection_and_one_walks_back_to_the_planted_delay() {
    let folder = Folder::for_window();
    folder.succeed("generate --halo 16 --messages 600 -o halo.tscape");
    let lateness = folder.ask("analyze lateness halo.tscape");
    let mut window = Window::open(&folder, &["halo.tscape"], &[]);
    window.input("key ctrl+f");
    window.input("type Waitall");
    window.input("key shift+Return");
    let selected = window.input("key Escape")["selection"].take();
    assert_eq!(selected, "MPI_Waitall");
    window.input("key Home");

    let before = window.screenshot();
    window.input("key o");
    let status = window.settle();
    assert_eq!((&status["logical"]["selection"], &status["trace"]["selection"]), (&selected, &selected));
    assert_eq!(status["logical"]["duration"].as_u64(), lateness["steps"].as_u64().map(|steps| 1000 * steps));
    assert!(window.screenshot().difference(&before) > 0.01);
    window.input("key v");
    assert_eq!(window.status()["logical"]["view"], "3d");

    window.input("key Escape");
    window.input("key BackSpace");
    let status = window.status();
    assert_eq!(status["event"], format!("rank {}", lateness["worst"][0]["rank"]));
    assert_eq!(status["logical"]["selection"], "computation");
    let physical = window.input("key o");
    assert!(window.status()["logical"].is_null() && physical["view"] == "3d");
    assert!(physical["selection"].as_str().unwrap().starts_with("Range"));
}
