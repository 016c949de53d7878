use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_core::{Layer, SliceId, TrackId};
use tracescape_scene::projection::Room;
use tracescape_scene::relief::Height;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::{View, ViewAction};

use super::Workspace;
use crate::actions::Tab;
use crate::dock_layout::DockLayout;
use crate::tests::trace_of;

const VERSION_1: &str = include_str!("../../golden/workspace-1.ron");

fn view() -> View {
    View::new(
        trace_of((0..3).map(|tid| (tid, 0, 1_000, "a"))).into(),
        Look::default(),
        Room { pixels: [1000, 600], pixels_per_point: 1.0 },
    )
}

#[test]
fn the_golden_workspace_opens_whole_however_an_editor_saved_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("no extension");
    let by_notepad = format!("\u{feff}// mine\r\n{}", VERSION_1.replace('\n', "\r\n"));
    let in_utf16 = by_notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [VERSION_1.into(), by_notepad.into_bytes(), in_utf16] {
        std::fs::write(&path, bytes as Vec<u8>).unwrap();
        assert!(Workspace::is_at(&path));
        let (golden, mut view, mut dock_layout) =
            (Workspace::load(&path).unwrap(), view(), DockLayout::default());
        assert_eq!(golden.files, [folder.path().join("run a.json")]);
        assert_eq!(golden.apply(&mut view.edit(), &mut dock_layout), None);
        assert_eq!(
            (view.rig.camera.centre.nanos, view.rig.camera.yaw, view.places.bookmarks[0].time.clone()),
            (500, 0.5, 400..410)
        );
        assert_eq!(*view.read().scope().tracks, [1, 2].map(TrackId::new));
        assert_eq!(dock_layout.shown().filter(|tab| [Tab::CALL_GRAPH, Tab::TRACKS].contains(tab)).count(), 2);

        let second = Origin::Files(golden.compared_with.clone());
        Workspace::of(&golden.origin(), Some(&second), golden.views.clone(), view.read(), &dock_layout)
            .save(&path)
            .unwrap();
        assert_eq!(Workspace::load(&path).unwrap(), Workspace { height: Some(Height::Stack), ..golden });
        assert!(std::fs::read_to_string(&path).unwrap().contains(r#"files: ["run a.json"]"#));
    }
}

#[test]
fn a_bad_workspace_is_refused_with_its_cause_and_an_odd_one_is_survived() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("w.ron");
    let load = |from: &str, to: &str| {
        std::fs::write(&path, VERSION_1.replace(from, to)).unwrap();
        Workspace::load(&path).map_err(|error| format!("{error:#}"))
    };
    for (from, to, cause) in [
        ("version: 1", "version: 2, novelty: 5", "version 2"),
        ("[Scene]", "[Scenery]", "no panel Scenery"),
        ("hides", "hidez", "w.ron: 19:"),
        ("[Scene]", "[Details]", "twice"),
        ("Bookmarks], 1", "Bookmarks], 3", "no tab at 3"),
        ("0.75", "NaN", "share"),
        ("\n)", "", "w.ron: "),
    ] {
        assert!(load(from, to).unwrap_err().contains(cause), "{to}");
    }
    for (from, to) in [
        ("200.0", "NaN"),
        ("1.5", "-inf"),
        ("500", "-9223372036854775808"),
        ("Fixed(3)", "Fixed(99)"),
        ("30.0", "NaN"),
    ] {
        let mut view = view();
        load(from, to).unwrap().apply(&mut view.edit(), &mut DockLayout::default());
        assert!(view.rig.projection(&view.rig.camera).clip_from_scene().is_finite(), "{to}");
    }
    let warning = load("thread 2", "gone").unwrap().apply(&mut view().edit(), &mut DockLayout::default());
    assert_eq!(warning.unwrap(), "The trace lacks 1 track that it names.");
}

#[test]
fn the_demo_the_height_the_grid_and_the_playhead_are_kept_and_an_older_workspace_keeps_its_stacks() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut saved, mut opened) = (folder.path().join("w.ron"), view(), view());
    let actions =
        [ViewAction::SetHeight(Height::Wait), ViewAction::TogglePlacement, ViewAction::PlacePlayhead(400)];
    actions.into_iter().for_each(|action| saved.edit().apply(action));
    let demo = Origin::Demo(Demo::Training);
    Workspace::of(&demo, None, Vec::new(), saved.read(), &DockLayout::default()).save(&path).unwrap();
    let workspace = Workspace::load(&path).unwrap();
    workspace.apply(&mut opened.edit(), &mut DockLayout::default());
    assert_eq!(
        (workspace.origin(), opened.style.height, opened.read().playhead()),
        (demo, Height::Wait, 400)
    );
    assert!(opened.rig.camera.is_grid() && opened.rig.camera.zoom == saved.rig.target.zoom);

    std::fs::write(&path, VERSION_1).unwrap();
    Workspace::load(&path).unwrap().apply(&mut opened.edit(), &mut DockLayout::default());
    assert!(opened.style.height == Height::Stack && !opened.rig.camera.is_grid());
}

#[test]
fn a_copied_view_is_one_line_that_gives_its_files_and_its_view_back() {
    let slice = Selection::Slice(SliceId::new(TrackId::new(2), Layer::Depth(0), 0));
    for selection in [slice, Selection::Range(100..300)] {
        let (mut first, mut second) = (view(), view());
        for action in [
            ViewAction::Zoom(4.0),
            ViewAction::Search("a'$(b) \u{1b}".to_owned()),
            ViewAction::Select(Some(selection)),
        ] {
            first.edit().apply(action);
        }
        first.edit().arrive();
        let origin = Origin::Files(vec!["/runs/it's $HOME.json".into()]);
        let workspace = Workspace::of(
            &origin,
            Some(&Origin::Files(vec!["/b".into()])),
            vec!["/secret.ron".into()],
            first.read(),
            &DockLayout::default(),
        );
        let words =
            shell_words::split(&workspace.line(&Default::default(), "ms".parse().ok()).unwrap()).unwrap();
        assert_eq!(
            words[..7],
            ["tracescape", "/runs/it's $HOME.json", "--compare", "/b", "--time-unit", "ms", "--show"]
        );
        assert!(words[7].bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)));

        let mut shown = Workspace::shown(&words[7]).unwrap();
        assert_eq!(shown.paths().count(), 0);
        shown.apply(&mut second.edit(), &mut DockLayout::default());
        let facts = |view: &View| {
            (
                (view.rig.camera.centre.nanos, view.rig.camera.span),
                view.search.text.clone(),
                view.read().selection().cloned(),
                view.selected.focus.clone(),
            )
        };
        assert_eq!(facts(&first), facts(&second));
        assert!(Workspace::shown(&words[7][..40]).unwrap_err().to_string().contains("cut off"));
    }
}
