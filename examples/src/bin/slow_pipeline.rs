//! A pipeline with three planted faults, for `tracescape analyze findings` to find.

use clap::Parser;
use tracescape_examples::record;
use tracescape_runtime::{Backend, InPlace, Map, Vector, function, iteration};

const LEN: usize = 1 << 20;
const ROUNDS: usize = 120;

#[derive(Parser)]
struct Options {
    /// Run it without the faults
    #[arg(long)]
    fixed: bool,
}

#[function]
fn compress(x: f32, gain: f32) -> f32 {
    (x * gain + 1.0).sqrt()
}

#[function]
fn invert(x: f32) -> f32 {
    1.0 / x
}

#[function]
fn clamp(x: f32) -> f32 {
    x.min(0.9)
}

#[function]
fn all_three(x: f32, gain: f32) -> f32 {
    (1.0 / (x * gain + 1.0).sqrt()).min(0.9)
}

#[function]
fn phase(x: f32) -> f32 {
    x.sin()
}

#[function]
fn decay(x: f32) -> f32 {
    0.99 * x
}

#[function]
fn decay_and_pin(x: f32, pinned: f32) -> f32 {
    (0.99 * x).max(pinned)
}

fn main() -> anyhow::Result<()> {
    let (options, _recording) = (Options::parse(), record("slow_pipeline")?);
    let signal = Vector::from_fn([LEN], |index| (index % 100) as f32).named("signal");
    let [mut compressed, mut inverted, mut output, mut phases] =
        ["compressed", "inverted", "output", "phases"].map(|name| Vector::zeros([LEN]).named(name));
    let pins = Vector::from_fn([LEN], |index| if index == 0 { 1.0 } else { 0.0 }).named("pins");
    let mut state = Vector::from_fn([LEN], |_| 1.0_f32).named("state");
    let mut brightest = 0.0_f32;
    for round in 0..ROUNDS {
        let (_round, gain) = (iteration("round", round), 1.0 + round as f32);
        if options.fixed {
            Map::new(all_three).run(&mut output, (&signal, gain))?;
            Map::new(decay_and_pin).backend(Backend::Wgpu).run(&mut state, (InPlace, &pins))?;
        } else {
            Map::new(compress).run(&mut compressed, (&signal, gain))?; // Fault: fusion
            Map::new(invert).run(&mut inverted, (&compressed,))?;
            Map::new(clamp).run(&mut output, (&inverted,))?;
            Map::new(phase).run(&mut phases, (&signal,))?; // Fault: dead-result
            Map::new(decay).backend(Backend::Wgpu).run(&mut state, (InPlace,))?;
            state.as_mut_slice()[0] = 1.0; // Fault: ping-pong
        }
        brightest = brightest.max(output.as_slice()[1]);
    }

    let (left, expected) = (state.as_slice()[1], 0.99_f32.powi(ROUNDS as i32));
    println!("brightest = {brightest:.4}, left = {left:.4}");
    anyhow::ensure!(
        (brightest - 0.5_f32.sqrt()).abs() < 1e-4
            && (left - expected).abs() < 1e-4
            && state.as_slice()[0] == 1.0,
        "that is not the result"
    );
    Ok(())
}
