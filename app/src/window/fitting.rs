//! Keeps the new window, with its frame, within the screen.

use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;
use bevy::window::WindowCreated;
use bevy::winit::WINIT_WINDOWS;

/// For a title bar and the desktop's own bars, in points. winit does not tell what they take.
const MARGIN: Vec2 = Vec2::new(0.0, 100.0);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, fit.run_if(on_message::<WindowCreated>));
}

fn fit(mut window: Single<&mut Window>, _main_thread: NonSendMarker) {
    let monitor = WINIT_WINDOWS.with_borrow(|windows| windows.windows.values().next()?.current_monitor());
    let Some(monitor) = monitor else { return };
    let screen = UVec2::from(<[u32; 2]>::from(monitor.size()));
    if let Some(size) = fitted(window.physical_size(), screen, monitor.scale_factor() as f32) {
        window.resolution.set_physical_resolution(size.x, size.y);
        // Only the window manager knows the room that there really is.
        window.set_maximized(true);
    }
}

/// None if it fits. All sizes are in pixels.
fn fitted(size: UVec2, screen: UVec2, scale: f32) -> Option<UVec2> {
    let room = screen.saturating_sub((MARGIN * scale).as_uvec2());
    // Without a monitor to ask, winit makes up one of a single pixel.
    (room.min_element() > 1 && size.cmpgt(room).any()).then(|| size.min(room))
}
