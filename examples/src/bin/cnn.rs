//! Trains a small convolutional network to read digits. Unless `TRACESCAPE_BACKEND` names one
//! back end for all, convolution and pooling run on rayon, and the rest on wgpu.

use std::path::PathBuf;

use clap::Parser;
use tracescape_examples::cnn::{Digits, Network};
use tracescape_examples::start;
use tracescape_runtime::{Backend, Recorder, iteration, plot};

#[derive(Parser)]
struct Options {
    /// A folder with MNIST's four IDX files, gzipped or not. The default is synthetic digits
    #[arg(long, value_name = "FOLDER")]
    mnist: Option<PathBuf>,
    #[arg(long, default_value_t = 3)]
    epochs: usize,
    /// How many synthetic digits to train on
    #[arg(long, default_value_t = 1280)]
    digits: usize,
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let (training, held_out) = match &options.mnist {
        Some(folder) => (Digits::mnist(folder, "train")?, Digits::mnist(folder, "t10k")?),
        None => (Digits::synthetic(options.digits, 1), Digits::synthetic(320, 2)),
    };
    let chosen = Backend::from_environment()?;
    let _recording = start(Recorder::new("cnn.tscape").views(include_str!("../cnn/views.ron")))?;
    let mut network = Network::new(chosen.unwrap_or(Backend::Rayon), chosen.unwrap_or(Backend::Wgpu));

    let mut accuracy = 0.0;
    for epoch in 0..options.epochs {
        let _epoch = iteration("epoch", epoch);
        let loss = network.train(&training)?;
        accuracy = network.accuracy(&held_out)?;
        plot("accuracy", accuracy);
        println!("epoch {epoch}: loss {loss:.3}, {:.1}% right on held-out digits", 100.0 * accuracy);
    }
    anyhow::ensure!(accuracy > 0.9, "it should get over 90% right");
    Ok(())
}
