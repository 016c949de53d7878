//! How soon the window shows the first part of a very large JSON file.

use std::time::Instant;

use anyhow::Result;

use super::idle::{ADAPTER, lacking_tool, open_window};
use crate::inputs::pytorch;
use crate::machine::Machine;
use crate::meter::milliseconds_since;
use crate::report::table::{Limit, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const BYTES: u64 = 5_000_000_000;

pub fn measure(setup: &Setup) -> Result<Section> {
    if let Some(section) = lacking_tool() {
        return Ok(section);
    }
    eprintln!("preview: writing the trace");
    let (bytes, folder) = (setup.scaled(BYTES), setup.scratch.folder()?);
    let file = setup.scratch.write(".json", |out| pytorch::write(bytes, out))?;
    let (mut window, start) = (open_window(setup, &file, folder.path()), Instant::now());
    window.wait_for("a picture", |status| status["trace"].is_object());
    let first = milliseconds_since(start);
    window.wait_for("the whole trace", |status| status["trace"].is_object() && status["preview"] == false);
    let (whole, mut targets) = (milliseconds_since(start), Targets::new());
    let what = format!(
        "first picture of {} ({}), against the whole ({})",
        text::bytes(bytes as f64),
        text::time(first),
        text::time(whole)
    );
    targets.check(&what, Ok(first / whole), Limit::AtMost(0.05), text::ratio);
    Ok(Section::measured_on(&Machine::with_adapter(ADAPTER)).with(targets))
}
