//! What the window costs once its picture is final and nobody touches it.

use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};
use tracescape_tests::window::Window;

use crate::machine::Machine;
use crate::meter::milliseconds_since;
use crate::report::table::{Limit, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const EVENTS: u64 = 1_000_000;
const WATCH: Duration = Duration::from_secs(10);
/// Xvfb cannot show what a real GPU draws.
pub(super) const ADAPTER: &str = "llvmpipe";

pub(super) fn lacking_tool() -> Option<Section> {
    let tool =
        ["Xvfb", "xdotool"].into_iter().find(|tool| Command::new(tool).arg("-help").output().is_err())?;
    Some(Section::default().with(format!("Not measured: `{tool}` was not installed.")))
}

pub(super) fn open_window(setup: &Setup, file: &Path, folder: &Path) -> Window {
    let mut app = setup.program.probe();
    app.current_dir(folder).env_remove("WAYLAND_DISPLAY").arg(file);
    Window::start(app, folder, &[], &[("WGPU_ADAPTER_NAME", ADAPTER)])
}

pub fn measure(setup: &Setup) -> Result<Section> {
    if let Some(section) = lacking_tool() {
        return Ok(section);
    }
    eprintln!("idle: watching the window");
    let events = setup.scaled(EVENTS);
    let (file, folder) = (setup.program.generate(&setup.scratch, events, &[])?, setup.scratch.folder()?);
    let mut window = open_window(setup, &file, folder.path());
    window.wait_for("the trace", |status| status["trace"].is_object());
    window.settle();

    let (start, before) = (Instant::now(), Work::of(&window)?);
    sleep(WATCH);
    let after = Work::of(&window)?;
    let share = (after.cpu_ms - before.cpu_ms) / milliseconds_since(start);

    let mut targets = Targets::new();
    let what = format!("frames in {} s, with {} events open", WATCH.as_secs(), text::short_count(events));
    targets.check(&what, Ok(after.frames - before.frames), Limit::AtMost(0.0), text::number);
    targets.check("share of a core in that time", Ok(share), Limit::Under(0.01), text::percent);
    Ok(Section::measured_on(&Machine::with_adapter(ADAPTER)).with(targets))
}

/// What a window has done since it opened.
struct Work {
    frames: f64,
    cpu_ms: f64,
}

impl Work {
    fn of(window: &Window) -> Result<Self> {
        let (mut system, id) = (System::new()?, Pid::from_u32(window.process_id()));
        let cpu_only = ProcessRefreshKind::nothing().with_cpu();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, cpu_only);
        // A window that has crashed would look perfectly idle.
        let process = system.process(id).filter(|process| process.status() != ProcessStatus::Zombie);
        Ok(Self {
            frames: window.status()["frames"].as_f64().context("the status file has no count of frames")?,
            cpu_ms: process.context("the window has closed")?.accumulated_cpu_time() as f64,
        })
    }
}
