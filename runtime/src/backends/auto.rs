//! Chooses each call's back end from what the same call took before. `docs/runtime.md` has the rules.
//!
//! Times are in nanoseconds.

use std::any::TypeId;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use rustc_hash::FxHashMap;
use tracescape_core::memory::locked;

use super::gpu::Gpu;
use super::work::Work;
use crate::Backend::{self, Rayon, Sequential, Wgpu};
use crate::outputs::Target;
use crate::record::Choice;
use crate::storage::At;

/// Of the time that calls take, this much may go to trying other back ends.
const TRIAL_SHARE: f64 = 0.05;
const TRIAL_CALLS: u32 = 4;
/// A trial ends early if a call takes this many times the best.
const HOPELESS: f64 = 3.0;
const SAMPLES: usize = 5;
/// A back end must be this much quicker than the present one. Mixing them has costs that no call shows: workers fall
/// asleep, and data changes caches.
const MARGIN: f64 = 0.87;
/// So many turns of a function are first run on rayon. A loop of unknown length counts as 100.
const MANY_TURNS: f64 = 100_000.0;
/// Guesses that only decide what is worth measuring: to wake rayon, to launch a kernel, to start a GPU and to compile for it.
const WAKE: f64 = 10e3;
const LAUNCH: f64 = 100e3;
const START: f64 = 100e6;
const COMPILE: f64 = 30e6;
/// How many times as long as the CPU a software adapter may take.
const SOFTWARE: f64 = 10.0;

/// A line of the program, its function, and the size within a factor of 2.
type Key = (usize, TypeId, u32);

struct History {
    calls: u64,
    len: f64,
    current: Backend,
    /// Calls in a row there, and whether they are a trial.
    streak: u32,
    is_trial: bool,
    /// By back end: the latest times for one element, and their median.
    samples: [Vec<f64>; 3],
    costs: [Option<f64>; 3],
    /// After so many calls the other CPU back end is tried again.
    next_trial: u64,
    gpu_round: u32,
    gpu_calls: u64,
    /// What downloading its results has taken.
    downloads: Arc<AtomicU64>,
    /// What moving to the best back end would have saved so far.
    forgone: f64,
}

#[derive(Default)]
struct Chooser {
    histories: FxHashMap<Key, History>,
    /// What trials may still cost.
    credit: f64,
    /// All calls try the GPU together, or each would pay for transfers that the others undo.
    gpu_rounds: u32,
}

static CHOOSER: LazyLock<Mutex<Chooser>> = LazyLock::new(Mutex::default);

impl History {
    fn new(work: &Work) -> Self {
        let turns = work.len() as f64 * (1.0 + work.whole_function().turns.min(100.0));
        Self {
            calls: 0,
            len: 0.0,
            current: if turns >= MANY_TURNS { Rayon } else { Sequential },
            streak: 0,
            is_trial: false,
            samples: Default::default(),
            costs: [None; 3],
            next_trial: 0,
            gpu_round: 0,
            gpu_calls: 0,
            downloads: Arc::default(),
            forgone: 0.0,
        }
    }

    fn expected(&self) -> [Option<f64>; 3] {
        let [seq, rayon, gpu] = self.costs.map(|cost| Some(cost? * self.len));
        [seq, rayon, gpu.map(|own| own + self.downloads.load(Relaxed) as f64 / self.gpu_calls.max(1) as f64)]
    }

    fn best(&self) -> Option<(Backend, f64)> {
        let all = [Sequential, Rayon, Wgpu].into_iter().zip(self.expected());
        let weight =
            |&(backend, time): &(Backend, f64)| if backend == self.current { MARGIN * time } else { time };
        all.filter_map(|(backend, time)| Some((backend, time?)))
            .min_by(|a, b| weight(a).total_cmp(&weight(b)))
    }

    fn move_to(&mut self, backend: Backend, is_trial: bool) {
        (self.current, self.is_trial, self.streak, self.forgone) = (backend, is_trial, 0, 0.0);
    }

    /// The other CPU back end, if that may be quicker, and what trying it may cost.
    fn rival(&self, time: f64) -> Option<(Backend, f64)> {
        let threads = || rayon::current_num_threads() as f64;
        let (rival, extra) = match self.current {
            _ if self.calls < self.next_trial => return None,
            Sequential if time > 20.0 * WAKE && self.costs[Rayon as usize].is_none() => (Rayon, 0.0),
            Sequential if time > WAKE / 2.0 => (Rayon, 3.0 * WAKE),
            Rayon if time < 50.0 * WAKE => (Sequential, time * (threads() - 1.0).min(HOPELESS)),
            _ => return None,
        };
        Some((rival, extra * f64::from(TRIAL_CALLS)))
    }

    /// `absent` are the bytes that the host lacks, and those that the GPU lacks. Gives the reason.
    fn settle(&mut self, absent: [u64; 2], credit: f64, gpu_rounds: u32) -> &'static str {
        const TRIAL: &str = "to measure it here";
        let Some((best, time)) = self.best() else { return "by its size, with nothing measured yet" };
        if self.is_trial && self.streak < TRIAL_CALLS {
            return TRIAL;
        }
        self.is_trial = false;
        if self.gpu_round < gpu_rounds && time > LAUNCH {
            self.gpu_round = gpu_rounds;
            self.move_to(Wgpu, true);
            return TRIAL;
        }
        if best != self.current {
            self.forgone += self.expected()[self.current as usize].map_or(f64::INFINITY, |own| own - time);
            if self.forgone < Gpu::transfer_time(absent[usize::from(best == Wgpu)]) {
                return "moving its data costs more than that has saved yet";
            }
            self.move_to(best, false);
        }
        match self.rival(time).filter(|&(_, price)| self.streak > 1 && price <= credit.max(0.0)) {
            Some((rival, _)) => {
                self.next_trial = 8 * self.calls;
                self.move_to(rival, true);
                TRIAL
            }
            None if self.costs.iter().flatten().count() > 1 => {
                "the quickest that was measured, with its transfers"
            }
            None => "no other is worth measuring yet",
        }
    }

    fn note(&mut self, backend: Backend, time: f64) {
        let samples = &mut self.samples[backend as usize];
        samples.drain(..(samples.len() + 1).saturating_sub(SAMPLES));
        samples.push(time / self.len);
        let mut sorted = [f64::INFINITY; SAMPLES];
        sorted[..samples.len()].copy_from_slice(samples);
        sorted.sort_unstable_by(f64::total_cmp);
        self.costs[backend as usize] = Some(sorted[(samples.len() - 1) / 2]);
        self.is_trial &= self.best().is_none_or(|(_, best)| time < HOPELESS * best);
    }
}

impl Chooser {
    /// What a round on the GPU may cost. A real one is expected to pay for its first.
    fn price_of_gpu(&self, gpu: &Gpu) -> f64 {
        let slowness = if gpu.is_software() { SOFTWARE } else { 1.0 };
        let times = self.histories.values().filter_map(History::best).filter(|own| own.1 > LAUNCH);
        let price: f64 = times.map(|(_, time)| COMPILE + 2.0 * slowness * time).sum();
        let rounds = self.gpu_rounds + u32::from(gpu.is_software());
        price.max(COMPILE) * if rounds == 0 { 0.0 } else { 8_f64.powi(rounds as i32 - 1) }
    }
}

/// One call, from its choice until it has run.
pub(crate) struct Attempt {
    key: Key,
    pub choice: Choice,
    /// Whoever downloads its results adds the time.
    pub downloads: Option<Arc<AtomicU64>>,
    /// Set if it is measured.
    start: Option<Instant>,
    /// The first call after a move pays for things that do not recur.
    is_typical: bool,
}

fn absent_bytes(work: &Work, targets: &[Target]) -> [u64; 2] {
    let kept = targets.iter().filter(|_| work.keeps(targets)).map(|target| &*target.storage as _);
    work.operands.iter().filter_map(|operand| operand.storage).chain(kept).fold(
        [0; 2],
        |mut absent, storage| {
            if let [on_host, on_gpu] = storage.copies()
                && on_host != on_gpu
            {
                absent[usize::from(on_host)] += storage.subject().bytes;
            }
            absent
        },
    )
}

impl Attempt {
    pub fn new(at: At, work: &Work, targets: &[Target]) -> Self {
        let key = (std::ptr::from_ref(at).addr(), work.function.identity, work.len().max(1).ilog2());
        let gpu = Gpu::started();
        let absent = gpu.map_or([0; 2], |_| absent_bytes(work, targets));
        let mut chooser = locked(&CHOOSER);
        let Chooser { histories, credit, gpu_rounds } = &mut *chooser;
        let history = histories.entry(key).or_insert_with(|| History::new(work));
        (history.calls, history.len) = (history.calls + 1, work.len().max(1) as f64);
        let reason = history.settle(absent, *credit, *gpu_rounds);
        let (choice, streak) =
            (Choice { backend: history.current, reason, expected: history.expected() }, history.streak);
        history.streak = streak.saturating_add(1);
        // Measuring a GPU means waiting for it, and a short call costs little more than the clock.
        let period = if choice.backend == Wgpu { 64 } else { 16 };
        let is_measured = streak < 2 * TRIAL_CALLS || history.calls.is_multiple_of(period);
        let is_typical = streak > 0 || history.calls == 1;
        history.gpu_calls += u64::from(choice.backend == Wgpu);
        let downloads = (choice.backend == Wgpu).then(|| history.downloads.clone());
        if !is_measured {
            *credit += TRIAL_SHARE * choice.expected[choice.backend as usize].unwrap_or(0.0);
        }
        drop(chooser);
        // Earlier kernels are not this call's.
        gpu.filter(|_| is_measured && (choice.backend == Wgpu || absent[0] > 0)).inspect(|gpu| gpu.wait(at));
        Self { key, choice, downloads, start: is_measured.then(Instant::now), is_typical }
    }

    /// The GPU has not taken it, so it is not asked again before the next round.
    pub fn leave_gpu(&mut self) {
        if let Some(history) = locked(&CHOOSER).histories.get_mut(&self.key) {
            (history.samples[Wgpu as usize], history.costs[Wgpu as usize]) = Default::default();
            history.move_to(Rayon, false);
        }
        (self.choice.backend, self.is_typical) = (Rayon, false);
    }

    pub fn finish(self, at: At) {
        let (Some(start), backend) = (self.start, self.choice.backend) else { return };
        Gpu::started().filter(|_| backend == Wgpu).inspect(|gpu| gpu.wait(at));
        let time = start.elapsed().as_nanos() as f64;
        let mut chooser = locked(&CHOOSER);
        let Some(history) = chooser.histories.get_mut(&self.key) else { return };
        let best =
            history.best().filter(|best| best.0 != backend || !self.is_typical).map_or(time, |best| best.1);
        if self.is_typical {
            history.note(backend, time);
        }
        chooser.credit += TRIAL_SHARE * best - (time - best).max(0.0);
        match Gpu::started() {
            _ if time < LAUNCH => {}
            Some(gpu) if chooser.credit >= chooser.price_of_gpu(gpu) => chooser.gpu_rounds += 1,
            None if chooser.credit >= START => {
                drop(chooser);
                let start = Instant::now();
                // Without an adapter, the CPU does it all.
                let _ = Gpu::get(at);
                locked(&CHOOSER).credit -= start.elapsed().as_nanos() as f64;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::function::Unchanged;

    /// The back ends of 400 calls, in a program that may try the GPU from its 50th.
    fn chosen(len: usize, times: [f64; 3], download: u64, absent_on_gpu: u64) -> Vec<Backend> {
        let mut history = History::new(&Work::new::<Unchanged<f32>>(&[len], &[]));
        let call = |nth: u64| {
            (history.calls, history.len) = (nth, len as f64);
            let absent = if history.current == Wgpu { 0 } else { absent_on_gpu };
            history.settle([0, absent], f64::MAX, u32::from(nth > 50));
            history.streak += 1;
            if history.current == Wgpu {
                history.gpu_calls += 1;
                history.downloads.fetch_add(download, Relaxed);
            }
            history.note(history.current, times[history.current as usize]);
            history.current
        };
        (1..=400).map(call).collect()
    }

    #[test]
    fn it_settles_on_the_quickest_with_its_transfers_and_tries_the_others_seldom() {
        for (len, times, download, best) in [
            (100, [1e3, 20e3, 200e3], 0, Sequential),
            (100, [2e6, 1e6, 5e6], 0, Rayon),
            (1 << 20, [30e3, 60e3, 200e3], 0, Sequential),
            (1 << 20, [8e6, 4e6, 1e6], 0, Wgpu),
            (1 << 20, [8e6, 4e6, 1e6], 5_000_000, Rayon),
        ] {
            let all = chosen(len, times, download, 1 << 22);
            let others = all[50..].iter().filter(|&&backend| backend != best).count();
            assert!(all[399] == best && others <= 12, "{times:?}: {all:?}");
        }
    }
}
