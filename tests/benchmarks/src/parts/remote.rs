//! The first picture of a trace on another machine, through a real `ssh` and a slow link.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use tracescape_tests::cluster::{Cluster, HOST, Link};

use crate::meter;
use crate::report::table::Limit::AtMost;
use crate::report::table::{Table, Targets};
use crate::report::{Section, text};
use crate::setup::Setup;

const EVENTS: u64 = 100_000_000;
const LINK: Link = Link { round_trip: Duration::from_millis(50), bits_a_second: 20e6 };
/// So long that the time of everything else is lost in it.
const FAR: Link = Link { round_trip: Duration::from_secs(1), ..Link::FAST };

pub fn measure(setup: &Setup) -> Result<Section> {
    let (mut targets, events) = (Targets::new(), setup.scaled(EVENTS));
    let mut table = Table::new(&["trace", "file", "moved", "round trips", "time over the link", "time here"]);
    for (name, options) in [
        ("`generate`", &[][..]),
        ("`--like mpi`", &["--like", "mpi"]),
        ("`--like training`", &["--like", "training"]),
    ] {
        eprintln!("remote: {name}");
        let (file, picture) =
            (setup.program.generate(&setup.scratch, events, options)?, setup.scratch.file(".png")?);
        let render = |input: &Path, ssh: String| {
            let cost = meter::cost(
                setup
                    .program
                    .command()
                    .env("TRACESCAPE_SSH", ssh)
                    .arg("render")
                    .arg(input)
                    .arg("-o")
                    .arg(&picture),
            )?;
            anyhow::Ok((cost.milliseconds, std::fs::read(&picture)?))
        };
        let (here, expected) = render(&file, String::new())?;
        let over = |link: Link| {
            let cluster = Cluster::start(Some(setup.program.path()), link);
            let (time, picture) = render(format!("{HOST}:{}", file.display()).as_ref(), cluster.ssh())?;
            ensure!(picture == expected, "{name}: the remote picture differs");
            Ok((time, cluster.bytes() as f64))
        };
        let (quick, bytes) = over(Link::FAST)?;
        let trips = ((over(FAR)?.0 - quick) / FAR.round_trip.as_millis() as f64).round();
        let time = text::time(over(LINK)?.0);
        targets.check(&format!("bytes moved, {name}"), Ok(bytes), AtMost(10e6), text::bytes);
        targets.check(&format!("round trips, {name}"), Ok(trips), AtMost(20.0), text::number);
        let (size, trips) = (crate::inputs::size_of_file(&file)?, text::number(trips));
        table.row(&[name.to_owned(), text::bytes(size), text::bytes(bytes), trips, time, text::time(here)]);
    }
    Ok(Section::measured_on(&setup.machine).with(targets).with(table))
}
