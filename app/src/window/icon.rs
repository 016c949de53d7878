use bevy::ecs::system::NonSendMarker;
use bevy::prelude::*;
use bevy::window::WindowCreated;
use bevy::winit::WINIT_WINDOWS;

pub fn plugin(app: &mut App) {
    app.add_systems(Update, set_icon.run_if(on_message::<WindowCreated>));
}

fn set_icon(_main_thread: NonSendMarker) -> Result {
    let mut reader = png::Decoder::new(std::io::Cursor::new(tracescape_assets::ICON_PNG)).read_info()?;
    let mut rgba = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut rgba)?;
    let icon = winit::window::Icon::from_rgba(rgba, frame.width, frame.height)?;
    WINIT_WINDOWS.with_borrow(|windows| {
        windows.windows.values().for_each(|window| window.set_window_icon(Some(icon.clone())))
    });
    Ok(())
}
