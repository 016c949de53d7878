//! Scans the file's next pieces on other threads, while the walker is still before them.
//!
//! A piece begins anywhere, so its scan can only guess: it takes each object with a `ph` for an
//! event. A guess counts only if the walker arrives at that very byte expecting an event, and then
//! it is what the walker would have found itself. All else is left to the walker: the events that
//! span two pieces, the outer structure, and damage.

use std::collections::VecDeque;
use std::ops::Range;

use tracescape_core::background::Background;
use tracescape_core::input::Input;
use tracescape_core::model::{ArgsBatch, ArgsId, BatchIds, has_members};

use super::events::Events;
use super::record::{Field, Layout};
use crate::import::TimeUnit;
use crate::import::json::{Joints, Scanner, Stop, scaled};
use crate::import::keys::Keys;

/// The walker cannot keep more threads busy than this, and each piece takes memory.
const MAX_AHEAD: usize = 12;
const SHORT_EVENT_LEN: usize = 64;

#[derive(Default)]
struct Guess {
    /// Where it begins in the piece.
    at: u32,
    /// With the comma and white space after it.
    len: u32,
    /// Its position in the piece's batch.
    args: Option<u32>,
    layout: Layout,
}

struct Scanned {
    guesses: Vec<Guess>,
    args: ArgsBatch,
    threads: usize,
    labels: usize,
}

struct Pending {
    start: u64,
    end: u64,
    scanned: Background<Scanned>,
    is_begun: bool,
    /// How many guesses the walker has passed.
    passed: usize,
    /// None until a guess with arguments counts.
    args: Option<BatchIds>,
}

#[derive(Default)]
pub(super) struct Pieces(VecDeque<Pending>);

impl Pieces {
    /// Drops the pieces behind the input's position and starts new ones. Tells whether it dropped any.
    pub fn advance(&mut self, input: &mut Input, unit: TimeUnit) -> bool {
        let mut has_dropped = false;
        while self.0.pop_front_if(|piece| piece.end <= input.offset()).is_some() {
            has_dropped = true;
        }
        while !input.is_whole()
            && self.0.len() < MAX_AHEAD.min(2 * rayon::current_num_threads() + 2)
            && let Some(piece) = input.read_ahead()
        {
            let Range { start, end } = piece.span();
            let scanned = Background::start(move || scan(piece.text(), unit));
            self.0.push_back(Pending { start, end, scanned, is_begun: false, passed: 0, args: None });
        }
        has_dropped
    }

    /// Reports and consumes the scanned events that follow one another from the input's position.
    /// Tells whether there were any.
    pub fn report(&mut self, input: &mut Input, events: &mut Events) -> bool {
        let first = input.offset();
        let Some(piece) = self.0.front_mut().filter(|piece| piece.start <= first) else { return false };
        let Scanned { guesses, args: batch, threads, labels } = piece.scanned.wait();
        if !std::mem::replace(&mut piece.is_begun, true) {
            events.begin_piece(*threads, *labels);
        }
        for guess in &guesses[piece.passed..] {
            let at = piece.start + u64::from(guess.at);
            if at > input.offset() {
                break;
            }
            piece.passed += 1;
            if at == input.offset() {
                let args = guess.args.map_or(ArgsId::NONE, |index| {
                    piece.args.get_or_insert_with(|| events.builder.args_batch(batch)).nth(index as usize)
                });
                // A piece joins the input's window whole.
                events.event(&guess.layout.of(input.bytes()), args, input);
                input.consume(guess.len as usize);
            }
        }
        input.offset() > first
    }
}

fn scan(text: &[u8], unit: TimeUnit) -> Scanned {
    let mut guesses = Vec::with_capacity(text.len() / SHORT_EVENT_LEN);
    // Each event's thread, its position in `guesses`, and its arguments.
    let mut args: Vec<(u32, usize, &[u8])> = Vec::new();
    let (event_joints, inner_joints) = (Joints::default(), Joints::default());
    let (mut threads, mut labels) = (Keys::default(), Keys::default());
    let mut thread_ids = Vec::new();
    let mut at = 0;
    while let Some(skipped) = next_brace(&text[at..]) {
        at += skipped;
        let (text, index) = (&text[at..], guesses.len());
        let mut scanner = Scanner::new(text).remembering(&inner_joints);
        let guess = guesses.push_mut(Guess::default());
        match guess.layout.scan(&mut scanner, Some(&event_joints), unit) {
            Ok(true) if guess.layout.phase.is_some() => {
                let _ = scanner.take(b',').and_then(|_| scanner.peek());
                (guess.at, guess.len) = (at as u32, scanner.position as u32);
                let record = guess.layout.of(text);
                let thread = threads.number(&[record.get(Field::Pid).0, record.get(Field::Tid).0]) as u32;
                let label = labels.number(&[record.get(Field::Name).0, record.get(Field::Category).0]) as u32;
                if thread as usize == thread_ids.len() {
                    thread_ids.push([Field::Pid, Field::Tid].map(|id| scaled(record.get(id).bare(), 0)));
                }
                if has_members(record.kept_args()) {
                    args.push((thread, index, &text[guess.layout.span(Field::Args)]));
                }
                (guess.layout.thread_number, guess.layout.label_number) = (Some(thread), Some(label));
            }
            outcome => {
                guesses.pop();
                if outcome == Err(Stop::Incomplete) {
                    break;
                }
            }
        }
        at += scanner.position;
    }
    // With the arguments in the tracks' usual order, reading track by track touches few chunks.
    let ranks = ranks(&thread_ids);
    args.sort_by_key(|&(thread, ..)| ranks[thread as usize]);
    for (index, &(_, guess, _)) in args.iter().enumerate() {
        guesses[guess].args = Some(index as u32);
    }
    Scanned {
        guesses,
        args: ArgsBatch::new(args.iter().map(|&(.., json)| json)),
        threads: threads.len(),
        labels: labels.len(),
    }
}

/// The position that each would have if they were sorted.
fn ranks(ids: &[impl Ord]) -> Vec<usize> {
    let mut sorted = Vec::from_iter(0..ids.len());
    sorted.sort_by_key(|&index| &ids[index]);
    let mut ranks = vec![0; ids.len()];
    sorted.into_iter().enumerate().for_each(|(rank, index)| ranks[index] = rank);
    ranks
}

fn next_brace(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"{") { Some(0) } else { memchr::memchr(b'{', text) }
}
