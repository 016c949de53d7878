//! Opens a trace where it lies: on this machine, on another through `ssh`, or on the web.
//!
//! It serves Tracescape's own crates, and may change in any release.

mod address;
mod client;
mod download;
mod protocol;
mod server;
mod ssh;

use std::path::PathBuf;
use std::sync::Arc;

pub use address::Address;
pub use server::serve;
use tracescape_analysis::corrections::Corrections;
use tracescape_core::line::Remote;
use tracescape_core::{Error, Progress, Trace, wire};
use tracescape_formats::{Opened, Opener};

use client::Client;
use protocol::{Opening, Welcome};

/// Has the opener apply them, also on another machine.
pub fn correct(opener: &mut Opener, corrections: &Corrections) {
    opener.correction = Some(corrections.hook());
    opener.packed_correction = wire::pack(corrections).ok();
}

/// As [`Opener::open`], for paths that may be [addresses](Address).
pub fn open(
    opener: &Opener,
    paths: &[PathBuf],
    preview: Option<&(dyn Fn(Trace) + Sync)>,
    progress: &Progress,
) -> Result<Opened, Error> {
    let addresses = Vec::from_iter(paths.iter().map(|path| Address::of(path)));
    let Some(host) = addresses.iter().find_map(Address::host) else {
        return match addresses.iter().all(Address::is_local) {
            true => opener.open(paths, preview, progress),
            false => download::open(opener, &addresses, preview, progress),
        };
    };
    let far_path = |(address, given): (&Address, &PathBuf)| match *address {
        Address::Ssh { host: own, path } if own == host => Ok(path.to_vec()),
        _ => {
            let cause = format!("it is not on {host}, and the files of one trace must lie on one machine");
            Err(Error::unusable(&given.display().to_string(), cause))
        }
    };
    let opening = Opening {
        paths: addresses.iter().zip(paths).map(far_path).collect::<Result<_, _>>()?,
        corrections: opener.packed_correction.clone(),
        time_unit: opener.time_unit.map(|unit| unit.to_string()),
        memory: opener.memory,
        uses_cache: opener.uses_cache,
        known: None,
    };
    progress.begin("Connecting", 0);
    let (client, opened) = Client::connect(host, opening);
    let Welcome { outline, faults, .. } = wire::unpack(&opened.wait(progress, |_| Ok(()))?)?;
    let (remote, memory) = (Arc::new(Remote::new(host.to_owned(), client)?), opener.budget());
    faults.into_iter().for_each(|fault| memory.report(format!("{host}: {fault}")));
    let outline: tracescape_core::remote::Outline = wire::unpack(&outline)?;
    Ok(Opened { trace: outline.into_trace(remote, memory), to_cache: None })
}
