//! Which rank a track belongs to.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::model::meaning::Kind;
use tracescape_core::model::{internals, rank_in};
use tracescape_core::{Device, Trace, TrackId};

use crate::procedure::Procedure;

pub(crate) const RANKS: Procedure<(), Ranks> =
    Procedure { name: "whose ranks", run: |scope, (), _, _| Ok(Ranks::of(&scope.trace)) };

/// A rank is a device named `rank N` or `PE N`, or a host named so, with the GPUs that it uses. In a trace that passes messages
/// and names none, each device is one, numbered in order.
#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Ranks {
    by_track: Vec<Option<u32>>,
    by_device: Vec<Option<u32>>,
    numbers: Vec<u32>,
    /// In the order of `numbers`.
    names: Vec<String>,
}

/// The rank that a GPU is named for, as in `GPU 0 (rank 3)`, or else the one that launches its work.
fn owner(trace: &Trace, gpu: &Device, named: &[Option<(u32, &str)>], numbers: &[u32]) -> Option<u32> {
    let rest = gpu.name().strip_prefix("GPU ")?;
    let by_name = || {
        let rank = rank_in(rest.split_once('(')?.1.strip_suffix(')')?)?;
        numbers.binary_search(&rank).is_ok().then_some(rank)
    };
    let by_launch = || {
        let first =
            gpu.tracks().find_map(|track| internals::flows(trace).reaching(TrackId::new(track)).next());
        let launch = first.filter(|flow| Kind::of(trace, flow.label) != Kind::Message)?;
        Some(named[trace.track(launch.from.slice.track).device()]?.0)
    };
    by_name().or_else(by_launch)
}

impl Ranks {
    pub fn of(trace: &Trace) -> Self {
        let trace = tracescape_core::added::recorded(trace);
        if let Some(ranks) = RANKS.fact(trace) {
            return ranks;
        }
        let named = trace.devices().iter().map(|device| {
            let names = [device.name(), trace.hosts()[device.host()].name()];
            names.into_iter().find_map(|name| Some((rank_in(name)?, name)))
        });
        let mut by_device: Vec<Option<(u32, &str)>> = named.collect();
        if by_device.iter().all(Option::is_none)
            && Kind::any(trace, |kind| matches!(kind, Kind::Message | Kind::Collective))
        {
            by_device =
                (0..).zip(trace.devices()).map(|(rank, device)| Some((rank, device.name()))).collect();
        }
        let named = by_device.clone();
        let mut all: Vec<(u32, &str)> = named.iter().flatten().copied().collect();
        all.sort_unstable();
        all.dedup_by_key(|rank| rank.0);
        let (numbers, names): (Vec<u32>, _) =
            all.into_iter().map(|(rank, name)| (rank, name.to_owned())).unzip();
        for (rank, device) in by_device.iter_mut().zip(trace.devices()).filter(|(rank, _)| rank.is_none()) {
            *rank = owner(trace, device, &named, &numbers).map(|owner| (owner, ""));
        }
        let by_track = trace.tracks().iter().map(|track| Some(by_device[track.device()]?.0)).collect();
        let by_device = by_device.into_iter().map(|rank| Some(rank?.0)).collect();
        Self { by_track, by_device, numbers, names }
    }

    #[inline]
    pub fn of_track(&self, track: TrackId) -> Option<u32> {
        *self.by_track.get(track.index())?
    }

    /// Ascending, and with gaps where the trace lacks a rank.
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    /// Among the [`numbers`](Self::numbers).
    #[inline]
    pub fn position(&self, rank: u32) -> Option<usize> {
        let is_in_place = self.numbers.get(rank as usize) == Some(&rank);
        if is_in_place { Some(rank as usize) } else { self.numbers.binary_search(&rank).ok() }
    }

    #[inline]
    pub fn position_of(&self, track: TrackId) -> Option<usize> {
        self.position(self.of_track(track)?)
    }

    /// By device.
    pub fn of_devices(&self) -> &[Option<u32>] {
        &self.by_device
    }

    /// As the trace has it: `rank 3`, `PE 3`.
    pub fn name(&self, rank: u32) -> &str {
        self.position(rank).map_or("", |at| &self.names[at])
    }
}
