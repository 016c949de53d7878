use super::*;

/// What a new panel gets from its line in the list.
#[test]
fn every_panel_opens_from_its_menu_has_something_to_say_and_is_kept_in_a_workspace() {
    let mut window = Window::new(None, [read(tracescape_assets::DEMO_TRACE)]);
    for About { tab, command, .. } in PANELS.iter().map(|panel| &panel.about) {
        let Some(command) = command else { continue };
        window.0.state_mut().shell.dock.close(*tab);
        if command.needs_messages() {
            window = Window::new(None, [halo()]);
        } else if command.needs_calls() {
            window = Window::new(None, [skeletons()]);
        }
        window.press(command.menu);
        let entry = window.texts().into_iter().rfind(|text| text.0 == command.title).unwrap();
        window.click_at(entry.1.center(), 1);
        let dock = &window.0.state().shell.dock;
        assert!(dock.shows(*tab), "{tab:?}");
        assert_eq!(ron::from_str::<Docked>(&ron::to_string(&dock.docked()).unwrap()).unwrap(), dock.docked());
        assert!(!Window::new(Some(*tab), [solver(4_000)]).texts().is_empty(), "{tab:?}");
    }
}

#[test]
fn escape_backs_out_of_one_thing_at_a_time() {
    let mut window = Window::new(None, [solver(4_000)]);
    for action in [
        Action::View(ViewAction::Search("dot".into())),
        Action::View(ViewAction::NextHit),
        Action::Notify("A notice", String::new()),
        Action::Help,
    ] {
        window.send(action);
    }
    let left = [(); 4].map(|()| {
        window.0.key_press(Key::Escape);
        window.0.run_steps(2);
        let (shell, view) = (&window.0.state().shell, window.view());
        [
            shell.dialog.is_some(),
            !shell.notices.shown.is_empty(),
            view.search.is_on(),
            view.selection().is_some(),
        ]
    });
    assert_eq!(left.map(|left| left.iter().position(|&is_left| is_left)), [Some(1), Some(2), Some(3), None]);
}

#[test]
fn the_palette_finds_a_command_by_its_words() {
    let mut window = Window::new(None, [solver(4_000)]);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::P);
    window.see("Type a command");
    window.0.event(Event::Text("colour durat".to_owned()));
    window.0.run_steps(2);
    window.0.key_press(Key::Enter);
    window.0.run_steps(2);
    assert_eq!(window.view().style.colouring, tracescape_scene::colouring::Colouring::Duration);
}
