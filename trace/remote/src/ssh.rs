//! Starts the far side's program through the user's own `ssh`, and says what to do if it is not there.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use shell_words::quote;

use crate::protocol::{GREETING, edition};

/// For any login shell. Paths never are a part of it: they follow on its standard input.
const START: &str = r#"sh -c 'PATH="$HOME/.local/bin:$HOME/.cargo/bin:$PATH"; for p in tracescape-cli tracescape; do command -v $p >/dev/null && exec $p serve; done; exit 127'"#;
/// A silent link counts as dropped after 15 s.
const OPTIONS: [&str; 5] = ["-T", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3"];
/// The status of `ssh` itself, and that of a shell which finds no such program.
const LINK_FAILED: i32 = 255;
const NOT_FOUND: i32 = 127;
/// Of what is printed before the greeting, and of what is kept of errors.
const MAX_CHATTER: u64 = 1 << 20;
const KEPT_LINES: usize = 3;

pub struct Failure {
    pub cause: String,
    /// Trying again would not help.
    pub is_lasting: bool,
}

pub struct Link {
    host: String,
    pub replies: BufReader<ChildStdout>,
    /// A thread writes them, so that no caller waits.
    pub orders: Sender<Arc<[u8]>>,
    errors: Receiver<String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn start(host: &str) -> Result<(Link, Child), Failure> {
    let lasting = |cause: String| Failure { cause, is_lasting: true };
    let words = shell_words::split(&variable("TRACESCAPE_SSH").unwrap_or("ssh".to_owned()));
    let words = words.map_err(|cause| lasting(format!("TRACESCAPE_SSH: {cause}")))?;
    let (program, arguments) =
        words.split_first().ok_or_else(|| lasting("TRACESCAPE_SSH names no program".to_owned()))?;
    let own = |program: String| {
        format!(
            "{} serve",
            quote(&program.strip_prefix("~/").map_or(program.clone(), |rest| format!("./{rest}")))
        )
    };
    let mut command = Command::new(program);
    command.args(arguments).args(OPTIONS).args(["--", &host.replace(['[', ']'], "")]);
    command.arg(variable("TRACESCAPE_REMOTE").map_or(START.to_owned(), own));
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|cause| lasting(format!("{program} cannot be started: {cause}")))?;
    let (Some(mut input), Some(output), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        unreachable!("all three are piped")
    };
    let ((orders, unsent), (lines, errors)) = (mpsc::channel::<Arc<[u8]>>(), mpsc::sync_channel(1024));
    std::thread::spawn(move || unsent.iter().try_for_each(|order| input.write_all(&order)));
    std::thread::spawn(move || {
        for line in BufReader::new(stderr).split(b'\n').map_while(io::Result::ok) {
            let _ = lines.try_send(String::from_utf8_lossy(&line).trim().to_owned());
        }
    });
    Ok((Link { host: host.to_owned(), replies: BufReader::new(output), orders, errors }, child))
}

impl Link {
    /// False if the link ends first.
    pub fn is_greeted(&mut self) -> Result<bool, Failure> {
        let mut lines = self.replies.by_ref().take(MAX_CHATTER).split(b'\n').map_while(io::Result::ok);
        let theirs =
            lines.find_map(|line| Some(str::from_utf8(&line).ok()?.strip_prefix(GREETING)?.to_owned()));
        match theirs {
            Some(theirs) if theirs != edition() => {
                Err(self.unfit(&format!("its Tracescape is {theirs}, and this one is {}", edition())))
            }
            theirs => Ok(theirs.is_some()),
        }
    }

    /// Why it ended, given the status of `ssh`.
    pub fn failure(&self, status: Option<i32>, was_greeted: bool) -> Failure {
        // A master connection that stays keeps the pipe open.
        let lines = std::iter::from_fn(|| self.errors.recv_timeout(Duration::from_millis(100)).ok());
        let lines = Vec::from_iter(lines.filter(|line| !line.is_empty()));
        let said = lines[lines.len().saturating_sub(KEPT_LINES)..].join(" ").trim_end_matches('.').to_owned();
        let or = |otherwise: &str| if said.is_empty() { otherwise.to_owned() } else { said.clone() };
        match status {
            _ if was_greeted => Failure { cause: or("the link has dropped"), is_lasting: false },
            None | Some(LINK_FAILED) => {
                // Asking again and again could get the user locked out.
                let is_lasting = ["Permission denied", "Host key verification failed"]
                    .iter()
                    .any(|own| said.contains(own));
                Failure { cause: or("ssh has failed"), is_lasting }
            }
            Some(NOT_FOUND) => self.unfit("Tracescape is not installed there"),
            Some(_) => {
                self.unfit(&format!("its Tracescape is too old, or does not run ({})", or("it said nothing")))
            }
        }
    }

    fn unfit(&self, what: &str) -> Failure {
        let build =
            "in this release's source there, run: cargo install --locked --root ~/.local --path app/cli";
        let copy = |program: PathBuf| {
            let place = "mkdir -p .local/bin && cd .local/bin && rm -f tracescape-cli && cat >tracescape-cli && chmod +x tracescape-cli";
            let (host, program) = (self.host.replace(['[', ']'], ""), program.to_string_lossy().into_owned());
            format!(
                "If it is a machine like this one, run: ssh {} {} <{} . Or else, {build}",
                quote(&host),
                quote(place),
                quote(&program)
            )
        };
        let mend = own_program().map_or_else(|| format!("To mend that, {build}"), copy);
        let chosen = variable("TRACESCAPE_REMOTE").map(|own| format!(" TRACESCAPE_REMOTE names {own}."));
        Failure { cause: format!("{what}.{} {mend}", chosen.unwrap_or_default()), is_lasting: true }
    }
}

/// None within another program, such as Python.
fn own_program() -> Option<PathBuf> {
    let running = std::env::current_exe().ok()?;
    let headless = Some(running.with_file_name("tracescape-cli")).filter(|own| own.is_file());
    running.file_name()?.to_str()?.starts_with("tracescape").then(|| headless.unwrap_or(running))
}
