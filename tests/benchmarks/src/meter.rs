//! Takes a command's wall time and peak memory.
//!
//! On Linux a child's `ru_maxrss` starts at the peak of the process that spawned it, and this one
//! reads whole traces. So a fresh, small copy of this program spawns the command and reports back.

use std::env;
use std::io;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wait4::Wait4;

const FLAG: &str = "--meter";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub milliseconds: f64,
    pub peak_bytes: f64,
}

impl Cost {
    /// Where a search for the best run starts.
    pub const WORST: Self = Self { milliseconds: f64::INFINITY, peak_bytes: f64::INFINITY };

    pub fn faster(self, other: Self) -> Self {
        if other.milliseconds < self.milliseconds { other } else { self }
    }
}

#[derive(Serialize, Deserialize)]
struct Reading {
    stdout: String,
    cost: Cost,
}

/// Runs a command that prints JSON. Its program, arguments and added environment are passed on.
pub fn measure<T: DeserializeOwned>(command: &Command) -> Result<(T, Cost)> {
    let Reading { stdout, cost } = run(command)?;
    Ok((serde_json::from_str(&stdout).with_context(|| format!("the output of {command:?}"))?, cost))
}

/// Of a command that prints nothing of note.
pub fn cost(command: &Command) -> Result<Cost> {
    Ok(run(command)?.cost)
}

fn run(command: &Command) -> Result<Reading> {
    let output = Command::new(env::current_exe()?)
        .arg(FLAG)
        .arg(command.get_program())
        .args(command.get_args())
        .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .output()?;
    ensure!(output.status.success(), "{command:?}:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The command to measure, if this process is the small copy.
pub fn requested_command() -> Option<Command> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|first| first == FLAG)?;
    let mut command = Command::new(arguments.next()?);
    command.args(arguments);
    Some(command)
}

pub fn serve(mut command: Command) -> Result<()> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let stdout = io::read_to_string(child.stdout.take().expect("it is piped"))?;
    let end = child.wait4()?;
    let cost = Cost { milliseconds: milliseconds_since(start), peak_bytes: end.rusage.maxrss as f64 };
    ensure!(end.status.success(), "{}", end.status);
    Ok(serde_json::to_writer(io::stdout(), &Reading { stdout, cost })?)
}

pub fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}
