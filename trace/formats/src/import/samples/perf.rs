//! The text of `perf script`: a line for each sample, and below it its frames from the innermost on.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames, Lasts, PlaceId, PlaceKind};
use tracescape_core::{LabelId, Nanos};

use super::{UNKNOWN, unknown_stack};
use crate::import::format::{Fault, Format, HEAD_LEN, Import};
use crate::import::json::scaled;
use crate::import::lines::{each_line, integer, name, untrimmed};
use crate::import::places::{self, Places};

pub(in crate::import) const FORMAT: Format = Format::new("perf", recognises, import);

/// A command has 15 letters at most.
const MAX_WORDS: usize = 16;
const UNUSABLE: Fault = "Lines that are neither a sample nor a frame were skipped";

/// `command [pid/]tid [[cpu]] [time:] [period] [event:] [address symbol (library)]`
struct Head<'a> {
    command: &'a [u8],
    pid: Option<i64>,
    tid: i64,
    cpu: Option<i64>,
    time: Option<Nanos>,
    period: Option<i64>,
    event: &'a [u8],
    rest: &'a [u8],
}

#[inline]
fn word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

impl<'a> Head<'a> {
    fn of(line: &'a [u8]) -> Option<Self> {
        let rests = std::iter::successors(Some(word(line).1), |rest| Some(word(rest).1)).take(MAX_WORDS);
        // A command may end in a number, so a time decides first.
        let after = |needs_time: bool| {
            let heads = rests
                .clone()
                .filter_map(|rest| Self::after(line[..line.len() - rest.len()].trim_ascii_end(), rest));
            { heads }.find(|head| head.time.is_some() == needs_time)
        };
        after(true).or_else(|| after(false))
    }

    fn after(command: &'a [u8], text: &'a [u8]) -> Option<Self> {
        let (ids, mut rest) = word(text);
        let (pid, tid) = match memchr::memchr(b'/', ids) {
            Some(at) => (Some(integer(&ids[..at])?), integer(&ids[at + 1..])?),
            None => (None, integer(ids)?),
        };
        let mut take = |fits: &dyn Fn(&[u8]) -> bool| {
            Some(word(rest)).filter(|own| fits(own.0)).map(|own| (own.0, rest = own.1).0)
        };
        let cpu = take(&|cpu| matches!(cpu, [b'[', number @ .., b']'] if integer(number).is_some()));
        let cpu = cpu.and_then(|cpu| integer(&cpu[1..cpu.len() - 1]));
        let time = take(&|time| matches!(time, [b'0'..=b'9', .., b'0'..=b'9', b':']) && time.contains(&b'.'));
        let time = if let Some(time) = time { Some(scaled(&time[..time.len() - 1], 9)?) } else { None };
        let period = take(&|period| integer(period).is_some()).and_then(integer);
        let event = take(&|event| event.ends_with(b":")).or(time.and(Some(b"")))?;
        Some(Self {
            command,
            pid,
            tid,
            cpu,
            time,
            period,
            event: event.strip_suffix(b":").unwrap_or(event),
            rest,
        })
    }
}

/// `cycles` for `cycles:ppp`, and for `cpu_atom/cycles/P` on a processor with two kinds of core.
fn plain_event(event: &[u8]) -> &[u8] {
    let event = event.split(|&byte| byte == b'/').nth(1).unwrap_or(event);
    let modifiers = memchr::memrchr(b':', event)
        .filter(|&at| event[at + 1..].iter().all(|byte| b"ukhIGHpPSDWe".contains(byte)));
    &event[..modifiers.unwrap_or(event.len())]
}

/// What follows a frame's address.
#[inline]
fn after_address(line: &[u8]) -> Option<&[u8]> {
    let (address, rest) =
        line.split_at(line.iter().position(|byte| !byte.is_ascii_hexdigit()).unwrap_or(line.len()));
    (!address.is_empty() && rest.first().is_none_or(u8::is_ascii_whitespace))
        .then_some(rest.trim_ascii_start())
}

/// From `symbol+0x1f (library)`. Both may have brackets of their own.
fn symbol_and_library(frame: &[u8]) -> (&[u8], &[u8]) {
    let mut depth = 0;
    let opening = frame.iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    let (symbol, library) = match opening
        .filter(|&at| frame.ends_with(b")") && (at == 0 || frame[at - 1].is_ascii_whitespace()))
    {
        Some(at) => (frame[..at].trim_ascii_end(), &frame[at + 1..frame.len() - 1]),
        None => (frame, &[][..]),
    };
    let offset = memchr::memmem::rfind(symbol, b"+0x")
        .filter(|&at| symbol[at + 3..].iter().all(u8::is_ascii_hexdigit));
    (&symbol[..offset.unwrap_or(symbol.len())], library)
}

fn recognises(head: &[u8]) -> bool {
    let lines = head[..head.len().min(HEAD_LEN)].split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let lines = Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.starts_with(b"#")).take(32));
    let is_frame =
        |text: &[u8]| after_address(text).is_some_and(|rest| !symbol_and_library(rest).1.is_empty());
    let is_below = |pair: &[&[u8]]| {
        Head::of(pair[0]).is_some() && Head::of(pair[1]).is_none() && after_address(pair[1]).is_some()
    };
    lines
        .first()
        .and_then(|line| Head::of(line))
        .is_some_and(|first| is_frame(first.rest) || lines.windows(2).any(is_below))
}

struct Open {
    thread: PlaceId,
    time: Option<Nanos>,
    lasts: Lasts,
}

struct Reader<'a> {
    builder: &'a mut Builder,
    host: PlaceId,
    places: Places,
    /// By the text after the address.
    labels: FxHashMap<Box<[u8]>, LabelId>,
    /// That of the first sample. Those of others must not be added to its own.
    event: Option<Vec<u8>>,
    /// None before the first, and in one that is skipped.
    open: Option<Open>,
    frames: Vec<LabelId>,
    /// That of the head line, which counts if no frame follows.
    own_frame: Option<LabelId>,
    /// The stack before, from the outermost frame on.
    before: Vec<(LabelId, Frames)>,
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let (host, (places, labels, event, open, frames, own_frame, before)) =
        (places::host_of(builder, source), Default::default());
    let mut reader = Reader { builder, host, places, labels, event, open, frames, own_frame, before };
    let stopped = each_line(input, |line, input| {
        let outcome = reader.line(line, input.bytes().starts_with(b"\t"));
        outcome.unwrap_or_else(|fault| reader.builder.warnings.count(fault, || input.place()));
    });
    let (last, is_indented) = (untrimmed(input).trim_ascii(), input.bytes().starts_with(b"\t"));
    match stopped {
        Some(_)
            if input.is_whole()
                && input.fault().is_none()
                && last.ends_with(b")")
                && reader.line(last, is_indented).is_ok() => {}
        Some(warning) => {
            // Its callers are lost.
            reader.open.take_if(|_| is_indented);
            reader.builder.warnings.note(warning);
        }
        None => {}
    }
    reader.close();
    Ok(0)
}

impl Reader<'_> {
    #[inline]
    fn line(&mut self, line: &[u8], is_indented: bool) -> Result<(), Fault> {
        if !is_indented && let Some(head) = Head::of(line).filter(|_| !line.starts_with(b"#")) {
            return self.sample(head);
        }
        match after_address(line) {
            Some(frame) => {
                let label = self.label(frame);
                self.frames.push(label);
            }
            None if line.starts_with(b"#") => {}
            // As `-F +srcline` prints below a frame.
            None if !self.frames.is_empty() && word(line).0.iter().any(|byte| b":[".contains(byte)) => {
                self.builder.leave_out("source lines of frames", 1)
            }
            None => return Err(UNUSABLE),
        }
        Ok(())
    }

    #[inline]
    fn label(&mut self, frame: &[u8]) -> LabelId {
        self.labels.get(frame).copied().unwrap_or_else(|| {
            let (symbol, library) = symbol_and_library(frame);
            let (symbol, library) = (name(symbol), name(library));
            let library = places::file_name(&library).trim_matches(['[', ']']);
            let library = if library == "unknown" { "" } else { library };
            let symbol = match (&*symbol, library) {
                ("" | UNKNOWN, "") => UNKNOWN.to_owned(),
                ("" | UNKNOWN, _) => format!("[{library}]"),
                _ => symbol,
            };
            *self.labels.entry(frame.into()).or_insert(self.builder.frame_label(&symbol, library, None))
        })
    }

    fn sample(&mut self, head: Head) -> Result<(), Fault> {
        self.close();
        let event = plain_event(head.event);
        if *self.event.get_or_insert_with(|| event.to_vec()) != event {
            return Err("Samples of another event than the first one's were skipped");
        }
        let process = match head.pid {
            Some(pid) => {
                self.places.of(self.builder, (self.host, PlaceKind::Device, (0, pid)), || name(head.command))
            }
            None => {
                self.places.of(self.builder, (self.host, PlaceKind::Device, (1, 0)), || "threads".to_owned())
            }
        };
        // The idle tasks of all processors are thread 0.
        let key = head.cpu.filter(|_| head.tid == 0).map_or((0, head.tid), |cpu| (1, cpu));
        let thread = self.places.of(self.builder, (process, PlaceKind::Queue, key), String::new);
        // A program's first samples have the name of the one that started it.
        if self.builder.place(thread).name.as_bytes() != head.command {
            let named = [Some(thread), (head.pid == Some(head.tid)).then_some(process)];
            named.into_iter().flatten().for_each(|place| self.builder.place(place).name = name(head.command));
        }
        let is_clock = head.event.starts_with(b"cpu-clock") || head.event.starts_with(b"task-clock");
        let lasts = head.period.filter(|_| is_clock).map_or(Lasts::AsUsual, Lasts::For);
        self.own_frame = after_address(head.rest).map(|frame| self.label(frame));
        self.open = Some(Open { thread, time: head.time, lasts });
        Ok(())
    }

    fn close(&mut self) {
        self.frames.extend(self.own_frame.take().filter(|_| self.frames.is_empty()));
        if let Some(Open { thread, time, lasts }) = self.open.take() {
            let kept = std::iter::zip(self.frames.iter().rev(), &self.before)
                .take_while(|(own, other)| **own == other.0)
                .count();
            self.before.truncate(kept);
            for &label in self.frames.iter().rev().skip(kept) {
                let caller = self.before.last().map_or(Frames::default(), |frame| frame.1);
                self.before.push((label, self.builder.frame(caller, label)));
            }
            let stack = self.before.last().map_or_else(|| unknown_stack(self.builder), |frame| frame.1);
            match time {
                Some(time) => self.builder.stack_sample(thread, time, stack, 1, lasts),
                None => self.builder.untimed_samples(thread, stack, 1),
            }
        }
        self.frames.clear();
    }
}
