use super::*;

fn slice_at(window: &Window, viewport: usize, depth: u32, time: Nanos) -> Pos2 {
    let visible = &window.0.state().viewports[viewport].painted.as_ref().unwrap().visible;
    let lane = visible.lane_of(TrackId::new(0), Layer::Depth(depth)).unwrap();
    // The harness frames its content.
    visible.projection.project(lane.centre().with_x(visible.projection.axis.x(time))).unwrap()
        + vec2(8.0, 8.0)
}

#[test]
fn the_scene_selects_what_is_clicked_and_its_minimap_moves_the_view() {
    let mut window = Window::with_panel("Scene", solver(4_000));
    window.click_at(slice_at(&window, 0, 1, 4_000), 1);
    assert_eq!(window.selected_name(), Some("solve"));
    window.see("Click for details");
    window.send(Action::View(ViewAction::Zoom(10.0)));
    window.click_at(pos2(1_150.0, 30.0), 1);
    assert!(window.view().rig.time().start > 8_000, "{:?}", window.view().rig.time());
}

#[test]
fn a_click_in_the_second_scene_selects_in_the_second_run_alone() {
    let mut window = Window::new(Some(Tab::SECOND_SCENE), [solver(4_000), solver(8_000)]);
    window.0.run_steps(2);
    window.click_at(slice_at(&window, 1, 1, 8_000), 1);
    let second = window.0.state().viewports[1].view.read();
    assert_eq!(second.selection().map(|selection| selection.time(second.trace())), Some(1_000..9_000));
    assert_eq!(window.view().selection(), None);
}

#[test]
fn the_details_lead_from_the_trace_to_a_name_and_from_a_slice_to_its_caller() {
    let mut window = Window::with_panel("Details", solver(4_000));
    window.0.set_size(vec2(300.0, 1400.0));
    // Each comes from a job, and moves what is below it.
    for section in ["Findings", "Views", "Most time"] {
        window.see(section);
    }
    window.click("dot");
    assert_eq!(window.view().search.spotlight, "name=dot");
    window.send(Action::View(ViewAction::NextHit));
    window.see("700 ns");
    window.see("1500");
    window.click("solve");
    assert_eq!(window.selected_name(), Some("solve"));
}

#[test]
fn tracks_are_pinned_and_those_listed_are_hidden() {
    let mut window = Window::with_panel("Tracks", solver(4_000));
    window.press("Pin");
    window.click("List only tracks");
    window.0.event(Event::Text("thread 1".to_owned()));
    window.0.run_steps(2);
    window.press("Hide");
    let arrangement = &window.view().layout().arrangement;
    assert_eq!(
        (&arrangement.pinned[..], Vec::from_iter(arrangement.hidden.clone())),
        (&[TrackId::new(0)][..], vec![TrackId::new(1)])
    );
}

#[test]
fn a_bookmark_is_set_returned_to_and_removed() {
    let mut window = Window::with_panel("Bookmarks", solver(4_000));
    let whole = window.view().rig.time();
    window.press("Set here");
    window.send(Action::View(ViewAction::Zoom(10.0)));
    window.press("5 µs");
    assert_eq!(window.view().rig.time(), whole);
    window.press("×");
    window.see("A bookmark keeps the view");
}

#[test]
fn the_statistics_sort_by_a_column_and_a_double_click_goes_to_the_longest_call() {
    let mut window = Window::with_panel("Statistics", solver(4_000));
    window.see("4 names, 5 calls");
    assert!(window.see("main").top() < window.see("dot").top());
    window.click("Count");
    window.wait_for("sorting", |window| {
        window
            .texts()
            .into_iter()
            .find(|text| text.0 == "dot" || text.0 == "main")
            .filter(|text| text.0 == "dot")
    });
    let row = window.see("dot");
    window.click_at(row.center(), 2);
    assert_eq!(
        window.view().selection().map(|selection| selection.time(window.view().trace())),
        Some(2_500..3_400)
    );
}

#[test]
fn the_flame_graph_zooms_into_a_frame_and_turns_over() {
    let mut window = Window::with_panel("Flame", solver(4_000));
    assert!(window.see("solve").top() < window.see("dot").top());
    window.click("solve");
    window.see("All: 10.5 µs. Click here to zoom out");
    assert_eq!(window.view().search.spotlight, "name=solve");
    window.press("Bottom-up");
    let [dot, solve] = ["dot", "solve"].map(|name| window.see(name).top());
    assert!((dot - solve).abs() < 4.0, "both have self time, and so are roots");
    window.see("Self time");
}

#[test]
fn the_call_graph_lists_the_callers_and_callees_of_a_name() {
    let mut window = Window::with_panel("CallGraph", solver(4_000));
    window.see("Hot path");
    window.click("solve");
    let [callers, callees] = ["Callers", "Callees"].map(|title| window.see(title));
    let between = |(_, place): &(String, Rect)| {
        place.left() >= callers.left() && (callers.bottom()..callees.top() - 1.0).contains(&place.top())
    };
    assert_eq!(
        Vec::from_iter(window.texts().into_iter().filter(between).map(|text| text.0)),
        ["4 µs", "main"]
    );
}

#[test]
fn the_overview_tells_how_busy_each_worker_is_and_leads_to_it() {
    let mut window = Window::with_panel("Overview", solver(4_000));
    let share = window.see("5%");
    window.click_at(share.center(), 1);
    assert_eq!(window.selected_name(), Some("write"));
}

#[test]
fn a_finding_leads_to_its_example_and_the_critical_path_is_marked() {
    let steps = (0..40).flat_map(|nth| [(0, nth * 10_000, if nth == 39 { 900_000 } else { 9_000 }, "step")]);
    let mut window = Window::with_panel("Findings", trace_of(steps));
    window.click("outlier");
    assert_eq!(
        window.view().selection().map(|selection| selection.time(window.view().trace()).start),
        Some(390_000)
    );
    window.press("Mark in the scene");
    window.wait_for("marks", |window| {
        window.view().marking.marks.clone().filter(|marks| !marks.slices.is_empty())
    });
}

#[test]
fn a_view_of_the_users_is_shown_and_a_row_of_it_marks_its_slices() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("own.ron");
    std::fs::write(&path, r#"Views(version: 1, views: [(title: "Short ones", select: "dur<1us", group: [Name], measure: [Count], mark: Table)])"#).unwrap();
    let mut window = Window::with_panel("Views", solver(4_000));
    window.send(Action::Views(ViewsAction::Use(path)));
    window.see("Close the file");
    window.click("write");
    assert_eq!(window.view().search.spotlight, "dur<1us name=write");
    assert!(window.texts().iter().all(|text| text.0 != "main"));
}

#[test]
fn the_table_of_messages_leads_to_a_call_that_waited() {
    let mut window = Window::with_panel("Messages", halo());
    window.see("Senders are rows");
    window.press("Table");
    let heading = window.see("For send");
    window.click_at(heading.center() + vec2(0.0, 22.0), 1);
    assert_eq!(window.selected_name(), Some("MPI_Waitall"));
}

#[test]
fn a_comparison_has_the_greatest_change_first_and_asks_for_a_run_that_is_missing() {
    let mut window = Window::new(Some(Tab::COMPARE), [solver(4_000), solver(6_000)]);
    assert!((window.see("+2 µs").center().y - window.see("solve").center().y).abs() < 3.0);
    assert!(window.see("solve").top() < window.see("dot").top());
    let mut alone = Window::with_panel("Compare", solver(4_000));
    alone.press("Compare with another run…");
    assert_eq!(alone.0.state().sent, [Action::Choose(Wanted::SecondRun)]);
}

#[test]
fn the_lateness_is_worked_out_when_shown_and_leads_to_where_delay_begins() {
    let mut window = Window::with_panel("Lateness", halo());
    window.click("rank ");
    let logical = &window.0.state().logical;
    assert_eq!(logical.selected, Some(logical.lateness.as_ref().unwrap().worst[0]));
    assert!(
        matches!(window.view().selection(), Some(Selection::Range(time)) if time.end - time.start > 3_000_000)
    );
}

#[test]
fn a_box_of_the_dataflow_leads_to_its_call_and_the_graph_is_exported() {
    let (mut window, folder) = (Window::with_panel("Graph", skeletons()), tempfile::tempdir().unwrap());
    window.click("total");
    assert_eq!(window.selected_name(), Some("total"));
    window.press("Export…");
    window.0.step();
    let Some(Action::Choose(Wanted::Export(export))) = window.0.state().sent.last() else {
        panic!("no export")
    };
    (export.write)(&folder.path().join("graph.dot"), &Default::default()).unwrap();
    assert!(std::fs::read_to_string(folder.path().join("graph.dot")).unwrap().contains("square"));
}

#[test]
fn a_line_of_the_source_leads_to_its_call_once_the_folder_is_known() {
    let (mut window, folder) = (Window::with_panel("Source", skeletons()), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("a.cpp"), "int main() {\nsquare(v);\ntotal(v);\n}").unwrap();
    window.see("This file was not found");
    window.send(Action::UseSources(folder.path().to_owned()));
    window.click("total(v);");
    assert_eq!(window.selected_name(), Some("total"));
}

#[test]
fn slices_scroll_to_their_end_sort_by_an_argument_and_are_selected() {
    let steps = (0..5_000).map(|nth| (0, 100 * nth, 10 + nth % 50, "step"));
    let mut window = Window::with_panel(
        "Slices",
        trace_of(steps.chain([(1, 300_007, 900, "long"), (1, 700_003, 5, "last")])),
    );
    window.see("of 5,002 slices");
    window.click_at(pos2(1_187.0, 688.0), 1);
    window.see("last");
    window.click("Duration");
    window.click("long");
    assert_eq!(window.selected_name(), Some("long"));
    window.press("Arguments");
    window.press("from");
    window.click_at(pos2(600.0, 14.0), 1);
    window.see("300007");
    window.click("from");
    assert!(window.see("700003").top() < 90.0);
}
