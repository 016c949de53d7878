//! Keeps the new window within a small screen.

use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;
use bevy::window::WindowCreated;
use bevy::winit::WINIT_WINDOWS;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, fit.run_if(on_message::<WindowCreated>));
}

fn fit(mut window: Single<&mut Window>, _main_thread: NonSendMarker) {
    let monitor = WINIT_WINDOWS.with_borrow(|windows| windows.windows.values().next()?.current_monitor());
    let Some(screen) = monitor.map(|monitor| UVec2::from(<[u32; 2]>::from(monitor.size()))) else { return };
    let size = window.physical_size();
    // Without a monitor to ask, winit makes up one of a single pixel.
    if screen.min_element() > 1 && size.cmpgt(screen).any() {
        let size = size.min(screen);
        window.resolution.set_physical_resolution(size.x, size.y);
        // Only the window manager knows what its bars and the frame take.
        window.set_maximized(true);
    }
}
