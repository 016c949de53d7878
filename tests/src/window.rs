//! The real window, on an X server of its own, driven by xdotool.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::{Folder, Image, Process, stderr, succeed, xdnd};

/// The program with the aids of `tests/probe`.
pub const PROBE: &str = "tracescape-probe";

const PATIENCE: Duration = Duration::from_secs(120);
/// No frame for this long means that the window has gone to sleep.
const QUIET: Duration = Duration::from_millis(500);

/// An X server for `app`, and the name of its display.
fn start_server(app: &mut Command) -> (Process, String) {
    let server = Command::new("Xvfb")
        .args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "2200x1300x24"])
        .stdout(Stdio::piped())
        .spawn();
    let mut server = Process(server.expect("Xvfb is installed"));
    let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let display = format!(":{number}");
    app.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1");
    // Xvfb cannot show what a real GPU draws.
    app.env("WGPU_ADAPTER_NAME", "llvmpipe");
    (server, display)
}

pub fn shows(status: &Value, words: &str) -> bool {
    status["texts"]
        .as_array()
        .is_some_and(|texts| texts.iter().filter_map(Value::as_str).any(|text| text.contains(words)))
}

pub struct Window {
    app: Process,
    x: RustConnection,
    _server: Process,
    display: String,
    pub id: u32,
    folder: PathBuf,
}

impl Window {
    pub fn open(folder: &Folder, arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let mut window = Self::start(folder.beside(PROBE), folder.path(), arguments, environment);
        window.settle();
        window
    }

    /// `app` must be the probe, and run in `folder`. It waits only for the first frame.
    pub fn start(mut app: Command, folder: &Path, arguments: &[&str], environment: &[(&str, &str)]) -> Self {
        let (server, display) = start_server(&mut app);
        let x = x11rb::connect(Some(&display)).unwrap().0;

        let _ = std::fs::remove_file(folder.join("status.json"));
        app.env("PROBE_STATUS", "status.json").args(arguments);
        let app = Process(app.envs(environment.iter().copied()).spawn().unwrap());
        let mut window = Self { app, x, _server: server, display, id: 0, folder: folder.to_owned() };
        window.wait_for("the first frame", |status| status["frames"].as_u64() > Some(0));
        window.id = window.xdotool("search --sync --onlyvisible --name Tracescape").trim().parse().unwrap();
        window.xdotool(&format!("windowfocus --sync {}", window.id));
        window
    }

    /// For a window that quits by itself. Returns what it printed. No thread of it may have panicked.
    pub fn run_to_end(folder: &Folder, environment: &[(&str, &str)]) -> String {
        let mut app = folder.beside(PROBE);
        let _server = start_server(&mut app);
        let output = app.envs(environment.iter().copied()).output().unwrap();
        let complaints = stderr(&output);
        assert!(output.status.success() && !complaints.contains("panicked"), "{complaints}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn process_id(&self) -> u32 {
        self.app.0.id()
    }

    pub fn xdotool(&self, words: &str) -> String {
        succeed(Command::new("xdotool").args(words.split(' ')).env("DISPLAY", &self.display))
    }

    /// Sends input, and returns the open trace's state once the window is asleep again.
    pub fn input(&mut self, words: &str) -> Value {
        let frames = self.status()["frames"].clone();
        self.xdotool(words);
        self.wait_for(words, |status| status["frames"] != frames);
        self.settle()["trace"].take()
    }

    pub fn click(&mut self, x: usize, y: usize) -> Value {
        self.input(&format!("mousemove {x} {y}"));
        self.input("click 1")
    }

    pub fn drag(&mut self, button: u8, from: (usize, usize), to: (usize, usize)) -> Value {
        self.input(&format!("mousemove {} {}", from.0, from.1));
        self.input(&format!("mousedown {button}"));
        self.input(&format!("mousemove {} {}", to.0, to.1));
        self.input(&format!("mouseup {button}"))
    }

    pub fn drop_files(&self, names: &[&str]) {
        let files: Vec<PathBuf> = names.iter().map(|name| self.folder.join(name)).collect();
        assert!(xdnd::drop_files(&self.x, self.id, &files).unwrap(), "the window refused the drop");
    }

    pub fn title(&self) -> String {
        self.xdotool(&format!("getwindowname {}", self.id)).trim().to_owned()
    }

    pub fn status(&self) -> Value {
        std::fs::read(self.folder.join("status.json"))
            .map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
    }

    pub fn wait_for(&mut self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let start = Instant::now();
        loop {
            let status = self.status();
            if holds(&status) {
                return status;
            }
            assert!(self.app.0.try_wait().unwrap().is_none(), "the program ended while waiting for {what}");
            assert!(start.elapsed() < PATIENCE, "still waiting for {what}: {status}");
            sleep(Duration::from_millis(10));
        }
    }

    /// Waits until the panels have written a text that holds these words, and gives the status then.
    pub fn see(&mut self, words: &str) -> Value {
        self.wait_for(words, |status| shows(status, words))
    }

    pub fn settle(&mut self) -> Value {
        let start = Instant::now();
        loop {
            let status = self.wait_for("a final picture", |status| status["settled"] == true);
            sleep(QUIET);
            if self.status() == status {
                return status;
            }
            assert!(start.elapsed() < PATIENCE, "the window never goes to sleep: {status}");
        }
    }

    pub fn screenshot(&self) -> Image {
        let size = self.x.get_geometry(self.id).unwrap().reply().unwrap();
        let request = self.x.get_image(ImageFormat::Z_PIXMAP, self.id, 0, 0, size.width, size.height, !0);
        let bytes = request.unwrap().reply().unwrap().data;
        let pixels = bytes.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]);
        Image { width: size.width.into(), pixels: pixels.collect() }
    }

    /// Tells whether it ended well.
    pub fn quit(mut self) -> bool {
        self.xdotool("key ctrl+q");
        self.app.0.wait().unwrap().success()
    }
}
