//! Storms of kernels that take about as long as their launches.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::states::{Call, State, Worker};
use tracescape_core::text::{self, count, counted};
use tracescape_core::{Error, Nanos, SliceId, TrackId};

use super::words::{percent, quoted};
use super::{Finding, Survey};
use crate::tally::Tally;

const TINY: Nanos = 10_000;
/// A longer pause ends a storm.
const LONGEST_PAUSE: Nanos = 200_000;
const MIN_IN_STORM: u64 = 20;
const MIN_KERNELS: u64 = 200;
/// Of the run.
const MIN_SHARE: f64 = 0.03;

/// Tiny kernels in a row, on one stream.
struct Storm {
    time: Range<Nanos>,
    kernels: u64,
    names: Tally,
    first: SliceId,
}

#[derive(Default)]
struct Weather {
    storms: u64,
    kernels: u64,
    length: Nanos,
    names: Tally,
    time: Option<Range<Nanos>>,
    /// The longest storm, and its first kernel.
    worst: Option<(Nanos, SliceId)>,
}

impl Weather {
    fn note(&mut self, storm: Option<Storm>) {
        let Some(storm) = storm.filter(|storm| storm.kernels >= MIN_IN_STORM) else { return };
        let length = storm.time.end - storm.time.start;
        (self.storms, self.kernels) = (self.storms + 1, self.kernels + storm.kernels);
        self.length += length;
        self.names = std::mem::take(&mut self.names).join(storm.names);
        self.time.get_or_insert(storm.time.clone()).end = storm.time.end;
        self.worst = self.worst.max(Some((length, storm.first)));
    }
}

fn weather(survey: &Survey, stream: TrackId) -> Result<Weather, Error> {
    let (roster, mut weather, mut storm) = (&survey.roster, Weather::default(), None::<Storm>);
    for window in roster.windows_of(stream, &survey.run) {
        survey.progress.advance(0)?;
        roster.sweep(stream, &window, |time, stack| {
            let call @ &Call { start, end, .. } = stack.innermost();
            // Neither is the rest of a slice another kernel, nor is a slice that has some within it.
            if stack.state() == State::Idle || time.start != start || time.end < end.min(window.end) {
                return;
            }
            let is_tiny = end - start < TINY && stack.state() == State::Busy;
            weather.note(storm.take_if(|storm| !is_tiny || start - storm.time.end > LONGEST_PAUSE));
            if is_tiny {
                let new = || Storm { time: start..end, kernels: 0, names: Tally::default(), first: call.id };
                let storm = storm.get_or_insert_with(new);
                (storm.time.end, storm.kernels) = (end, storm.kernels + 1);
                storm.names.add(roster.trace, call, end - start);
            }
        })?;
    }
    weather.note(storm);
    Ok(weather)
}

/// One finding, of the stream that has the longest storms.
pub(super) fn find(survey: &Survey) -> Result<Vec<Finding>, Error> {
    let gpus = survey.roster.workers.iter().filter(|worker| worker.is_gpu);
    let streams: Vec<(&Worker, TrackId)> =
        gpus.flat_map(|gpu| gpu.tracks.iter().map(move |&stream| (gpu, stream))).collect();
    survey.progress.begin("Timing kernels", streams.len() as u64);
    let of_stream =
        |&(gpu, stream)| survey.progress.advance(1).and_then(|()| Ok((gpu, weather(survey, stream)?)));
    let mut stormy: Vec<_> = streams.par_iter().map(of_stream).collect::<Result<_, Error>>()?;
    stormy.retain(|(_, one)| one.kernels >= MIN_KERNELS && survey.share(one.length) >= MIN_SHARE);
    let worst = stormy.iter().min_by_key(|(_, weather)| Reverse(weather.length));
    let found = worst.and_then(|(gpu, weather)| {
        let running = weather.names.total();
        let shares = weather.names.shares(survey.roster.trace, running);
        let mut text = format!(
            "{} ran {} kernels or copies of under {} each, in {}. The bursts took {}, and kept it busy for only {} of their time",
            quoted(&survey.roster.name(gpu)),
            count(weather.kernels),
            text::time(TINY),
            counted(weather.storms, "burst"),
            survey.cost(weather.length),
            percent(running as f64 / weather.length as f64),
        );
        if let Some(largest) = shares.first() {
            text += &format!(". The most time went to {}", quoted(&largest.name));
        }
        if stormy.len() > 1 {
            text += &format!(". {} streams have such bursts", count(stormy.len() as u64));
        }
        let found = Finding::new("tiny-kernels", text, weather.length, weather.time.clone()?, weather.worst?.1);
        Some(Finding { shares, advice: "Fuse them, give each more data, or replay them as a CUDA graph", ..found })
    });
    Ok(found.into_iter().collect())
}
