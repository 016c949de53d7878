//! Scans the file's next pieces on other threads, while the walker is still before them.
//!
//! A piece begins anywhere, so its scan can only guess: it takes each object with a `ph` for an
//! event. A guess counts only if the walker arrives at that very byte expecting an event, and then
//! it is what the walker would have found itself. All else is left to the walker: the events that
//! span two pieces, the outer structure, and damage.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::events::Events;
use super::json::{Scanner, Stop};
use super::record::{Field, Layout};
use crate::background::Background;
use crate::import::Input;
use crate::model::{ArgsBatch, ArgsId, BatchIds, has_members};

/// The walker cannot keep more threads busy than this, and each piece takes memory.
const MOST_AHEAD: usize = 12;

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
}

struct Piece {
    start: u64,
    end: u64,
    scanned: Background<Scanned>,
    /// How many guesses the walker has passed.
    passed: usize,
    /// None until a guess with arguments counts.
    args: Option<BatchIds>,
}

#[derive(Default)]
pub(super) struct Pieces(VecDeque<Piece>);

impl Pieces {
    /// Drops the pieces behind the input's position and starts new ones. Tells whether it dropped any.
    pub fn advance(&mut self, input: &mut Input) -> bool {
        let mut has_dropped = false;
        while self.0.pop_front_if(|piece| piece.end <= input.offset()).is_some() {
            has_dropped = true;
        }
        while !input.is_whole()
            && self.0.len() < MOST_AHEAD.min(2 * rayon::current_num_threads() + 2)
            && let Some((start, text)) = input.read_ahead()
        {
            let end = start + text.len() as u64;
            let scanned = Background::start(move || scan(&text));
            self.0.push_back(Piece { start, end, scanned, passed: 0, args: None });
        }
        has_dropped
    }

    /// Reports and consumes the scanned events that follow one another from the input's position.
    /// Tells whether there were any.
    pub fn report(&mut self, input: &mut Input, events: &mut Events) -> bool {
        let first = input.offset();
        let Some(piece) = self.0.front_mut().filter(|piece| piece.start <= first) else { return false };
        let Scanned { guesses, args: batch } = piece.scanned.wait();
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

fn scan(text: &[u8]) -> Scanned {
    let mut guesses = Vec::with_capacity(text.len() / 256);
    // Each event's thread, its position in `guesses`, and its arguments.
    let mut args: Vec<(u64, usize, &[u8])> = Vec::new();
    let mut at = 0;
    while let Some(skipped) = next_brace(&text[at..]) {
        at += skipped;
        let mut scanner = Scanner::new(&text[at..]);
        match Layout::scan(&mut scanner) {
            Ok(Some(layout)) if !layout.of(scanner.bytes).get(Field::Phase).is_absent() => {
                let _ = scanner.take(b',').and_then(|_| scanner.peek());
                let record = layout.of(scanner.bytes);
                if has_members(record.kept_args()) {
                    let thread =
                        FxBuildHasher.hash_one([Field::Pid, Field::Tid].map(|field| record.get(field).0));
                    args.push((thread, guesses.len(), &scanner.bytes[layout.span(Field::Args)]));
                }
                guesses.push(Guess { at: at as u32, len: scanner.position as u32, args: None, layout });
            }
            Err(Stop::Incomplete) => break,
            _ => {}
        }
        at += scanner.position;
    }
    // With each thread's arguments together, reading one track back touches few chunks.
    args.sort_by_key(|&(thread, ..)| thread);
    for (index, &(_, guess, _)) in args.iter().enumerate() {
        guesses[guess].args = Some(index as u32);
    }
    Scanned { guesses, args: ArgsBatch::new(args.iter().map(|&(.., json)| json)) }
}

fn next_brace(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"{") { Some(0) } else { memchr::memchr(b'{', text) }
}
