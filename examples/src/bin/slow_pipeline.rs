//! A pipeline with six planted faults, for `tracescape analyze findings` to find. `--fix` follows its advice, and
//! `tracescape diff` then shows the gain.

use clap::{Parser, ValueEnum};
use tracescape_examples::{Size, record};
use tracescape_runtime::{Backend, Fused, InPlace, Map, Vector, function, iteration};

const ROUNDS: usize = 120;
const KNOBS: usize = 16;
const TURNS: usize = 12;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Fault {
    Fusion,
    DeadResult,
    PingPong,
    LoopInvariant,
    WrongBackend,
    TooFewElements,
}

#[derive(Parser)]
struct Options {
    /// Run it without this fault. It may be repeated
    #[arg(long, value_enum, value_name = "FAULT")]
    fix: Vec<Fault>,
    /// Run it without any
    #[arg(long)]
    fixed: bool,
    #[command(flatten)]
    size: Size,
}

#[function]
fn amplify(x: f32, gain: f32) -> f32 {
    x * gain + 1.0
}

#[function]
fn lower(x: f32) -> f32 {
    x - 1.5
}

#[function]
fn halve(x: f32) -> f32 {
    0.5 * x
}

#[function]
fn clamp(x: f32) -> f32 {
    x.min(0.9)
}

#[function]
fn phase(x: f32) -> f32 {
    x.sin()
}

#[function]
fn weight(x: f32) -> f32 {
    (-0.01 * x).exp()
}

#[function]
fn echo(x: f32, gain: f32) -> f32 {
    (x / gain).cos()
}

#[function]
fn decay(x: f32) -> f32 {
    0.99 * x
}

#[function]
fn pin(x: f32, pinned: f32) -> f32 {
    x.max(pinned)
}

#[function]
fn turn(knob: u32) -> u32 {
    knob + 1
}

fn main() -> anyhow::Result<()> {
    let (options, _recording) = (Options::parse(), record("slow_pipeline")?);
    let has = |fault: Fault| !options.fixed && !options.fix.contains(&fault);
    let len = options.size.of([1 << 12, 1 << 20, 1 << 22]);
    let signal = Vector::from_fn([len], |index| (index % 100) as f32).named("signal");
    let coarse = Vector::from_fn([len / 2], |index| (index % 100) as f32).named("coarse");
    let [mut amplified, mut lowered, mut halved, mut output] =
        ["amplified", "lowered", "halved", "output"].map(|name| Vector::zeros([len]).named(name));
    let [mut phases, mut weights, mut echoes] =
        ["phases", "weights", "echoes"].map(|name| Vector::zeros([len / 2]).named(name));
    let pins = Vector::from_fn([len / 2], |index| if index == 0 { 1.0 } else { 0.0 }).named("pins");
    let mut state = Vector::from_fn([len / 2], |_| 1.0_f32).named("state");
    let mut knobs = Vector::zeros([KNOBS]).named("knobs");
    let echoing =
        Map::new(echo).backend(if has(Fault::WrongBackend) { Backend::Sequential } else { Backend::Rayon });
    let turning =
        Map::new(turn).backend(if has(Fault::TooFewElements) { Backend::Wgpu } else { Backend::Sequential });

    let mut brightest = 0.0_f32;
    for round in 0..ROUNDS {
        let (_round, gain) = (iteration("round", round), 1.0 + round as f32);
        if has(Fault::Fusion) {
            Map::new(amplify).run(&mut amplified, (&signal, gain))?; // Fault: fusion
            Map::new(lower).run(&mut lowered, (&amplified,))?;
            Map::new(halve).run(&mut halved, (&lowered,))?;
            Map::new(clamp).run(&mut output, (&halved,))?;
        } else {
            Map::new(clamp)
                .run(&mut output, (Fused(halve, (Fused(lower, (Fused(amplify, (&signal, gain)),)),)),))?;
        }
        if has(Fault::DeadResult) {
            Map::new(phase).run(&mut phases, (&coarse,))?; // Fault: dead-result
        }
        if has(Fault::LoopInvariant) || round == 0 {
            Map::new(weight).run(&mut weights, (&coarse,))?; // Fault: loop-invariant
        }
        echoing.run(&mut echoes, (&coarse, gain))?; // Fault: wrong-backend
        for _ in 0..TURNS {
            turning.run(&mut knobs, (InPlace,))?; // Fault: too-few-elements
        }
        if has(Fault::PingPong) {
            Map::new(decay).backend(Backend::Wgpu).run(&mut state, (InPlace,))?;
            state.as_mut_slice()[0] = 1.0; // Fault: ping-pong
        } else {
            Map::new(pin).backend(Backend::Wgpu).run(&mut state, (Fused(decay, (InPlace,)), &pins))?;
        }
        brightest = brightest.max(output.as_slice()[1] * weights.as_slice()[0] * echoes.as_slice()[0]);
    }

    let (left, expected) = (state.as_slice()[1], 0.99_f32.powi(ROUNDS as i32));
    println!("brightest = {brightest:.4}, left = {left:.4}");
    anyhow::ensure!(
        brightest == 0.9
            && (left - expected).abs() < 1e-4
            && state.as_slice()[0] == 1.0
            && knobs.as_slice() == [(ROUNDS * TURNS) as u32; KNOBS],
        "that is not the result"
    );
    Ok(())
}
