//! The source's side of XDND, the protocol by which an X11 file manager drops files.

use std::error::Error;
use std::path::PathBuf;

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, ClientMessageEvent, ConnectionExt as _, EventMask, PropMode, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, atom_manager};

const VERSION: u32 = 5;

atom_manager! {
    Atoms: AtomsCookie {
        XdndSelection, XdndEnter, XdndPosition, XdndStatus, XdndDrop, XdndFinished, XdndActionCopy,
        UriList: b"text/uri-list",
    }
}

fn uri(path: &std::path::Path) -> String {
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|&byte| match byte {
        b'/' | b'.' | b'0'..=b'9' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("file://{}\r\n", escaped.collect::<String>())
}

/// Tells whether the window accepted them.
pub fn drop_files(x: &impl Connection, target: Window, files: &[PathBuf]) -> Result<bool, Box<dyn Error>> {
    let (atoms, source) = (Atoms::new(x)?.reply()?, x.generate_id()?);
    x.create_window(
        0,
        source,
        x.setup().roots[0].root,
        0,
        0,
        1,
        1,
        0,
        WindowClass::INPUT_ONLY,
        0,
        &Default::default(),
    )?;
    x.set_selection_owner(source, atoms.XdndSelection, CURRENT_TIME)?;
    let tell = |kind: Atom, [a, b, c, d]: [u32; 4]| {
        x.send_event(
            false,
            target,
            EventMask::NO_EVENT,
            ClientMessageEvent::new(32, target, kind, [source, a, b, c, d]),
        )
        .map(drop)
    };
    tell(atoms.XdndEnter, [VERSION << 24, atoms.UriList, 0, 0])?;
    tell(atoms.XdndPosition, [0, 300 << 16 | 300, CURRENT_TIME, atoms.XdndActionCopy])?;

    // The target reads the list while it is hovered over. Letting go must wait for that.
    let (mut is_served, mut is_welcome) = (false, false);
    loop {
        x.flush()?;
        match x.wait_for_event()? {
            Event::SelectionRequest(request) => {
                let list: String = files.iter().map(|file| uri(file)).collect();
                x.change_property8(
                    PropMode::REPLACE,
                    request.requestor,
                    request.property,
                    request.target,
                    list.as_bytes(),
                )?;
                let notice = SelectionNotifyEvent {
                    response_type: SELECTION_NOTIFY_EVENT,
                    sequence: 0,
                    time: request.time,
                    requestor: request.requestor,
                    selection: request.selection,
                    target: request.target,
                    property: request.property,
                };
                x.send_event(false, request.requestor, EventMask::NO_EVENT, notice)?;
                is_served = true;
            }
            Event::ClientMessage(message) if message.type_ == atoms.XdndStatus => {
                match message.data.as_data32()[1] & 1 {
                    0 => return Ok(false),
                    _ => is_welcome = true,
                }
            }
            Event::ClientMessage(message) if message.type_ == atoms.XdndFinished => {
                return Ok(message.data.as_data32()[1] & 1 == 1);
            }
            _ => continue,
        }
        if is_served && is_welcome {
            tell(atoms.XdndDrop, [0, CURRENT_TIME, 0, 0])?;
        }
    }
}
