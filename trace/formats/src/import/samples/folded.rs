//! Folded stacks: on each line the frames from the outermost on, parted by semicolons, and a count.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Builder, Frames, PlaceId};
use tracescape_core::{LabelId, Nanos};

use super::UNKNOWN;
use crate::import::format::{Fault, Format, HEAD_LEN, Import};
use crate::import::lines::{each_line, integer, name, number};
use crate::import::places;

pub(in crate::import) const FORMAT: Format = Format::new("folded", recognises, import);

const LINES_LOOKED_AT: usize = 16;

fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"# ") || line.starts_with(b"// ") || line == b"#"
}

/// Its stack and its count. A spreadsheet may have quoted the one.
fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (stack, count) = line.split_at(memchr::memrchr2(b' ', b'\t', line)?);
    let stack = match stack.trim_ascii_end() {
        [b'"', within @ .., b'"'] => within,
        stack => stack,
    };
    let is_count = count.get(1)?.is_ascii_digit()
        && count[1..].iter().all(|&byte| byte.is_ascii_digit() || byte == b'.');
    (is_count && !stack.is_empty()).then_some((stack, &count[1..]))
}

fn recognises(head: &[u8]) -> bool {
    let whole = if head.len() < HEAD_LEN {
        head
    } else {
        &head[..memchr::memrchr(b'\n', &head[..HEAD_LEN]).unwrap_or(0)]
    };
    let lines = whole
        .split(|byte| b"\r\n".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty() && !is_comment(line));
    // As in a table whose delimiters have a space after them.
    let is_no_row = |stack: &&[u8]| !matches!(stack, [.., b';' | b',']);
    let stacks = Vec::from_iter(
        lines.take(LINES_LOOKED_AT).map(|line| split(line).map(|(stack, _)| stack).filter(is_no_row)),
    );
    let found = Vec::from_iter(stacks.iter().flatten());
    let is_text = |stack: &&&[u8]| {
        !stack.iter().any(|&byte| byte < b'\t') && !stack.starts_with(b"{\"") && !stack.starts_with(b"[{")
    };
    let is_plain_list =
        found.len() == stacks.len() && found.len() > 1 && !found.iter().any(|stack| stack.contains(&b'\t'));
    matches!(stacks[..], [Some(_), ..])
        && 2 * found.len() > stacks.len()
        && found.iter().all(is_text)
        && (is_plain_list || found.iter().any(|stack| stack.contains(&b';')))
}

struct Reader<'a> {
    builder: &'a mut Builder,
    thread: PlaceId,
    labels: FxHashMap<Box<[u8]>, LabelId>,
    /// The line before, and where each of its frames ends. Sorted lines share most of theirs.
    before: Vec<u8>,
    frames: Vec<(usize, Frames)>,
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let thread = places::only_thread(builder, source, "samples");
    let mut reader =
        Reader { builder, thread, labels: FxHashMap::default(), before: Vec::new(), frames: Vec::new() };
    let stopped = each_line(input, |line, input| {
        reader.line(line).unwrap_or_else(|fault| reader.builder.warnings.count(fault, || input.place()));
    });
    let is_typed = input.is_whole() && input.fault().is_none();
    match stopped {
        Some(_) if is_typed && reader.line(input.bytes().trim_ascii()).is_ok() => {
            builder.warnings.note(format!(
                "The last line has no line break, so its count may lack digits, at {}",
                input.place()
            ));
        }
        _ => stopped.into_iter().for_each(|warning| builder.warnings.note(warning)),
    }
    Ok(0)
}

impl Reader<'_> {
    fn line(&mut self, line: &[u8]) -> Result<(), Fault> {
        const UNUSABLE: Fault = "Lines that are no stack and count were skipped";
        if is_comment(line) {
            return Ok(());
        }
        let (text, count) = split(line).ok_or(UNUSABLE)?;
        let real = integer(count).map(|count| count as f64).or_else(|| number(count)).ok_or(UNUSABLE)?;
        let shared = std::iter::zip(text, &self.before).take_while(|(own, other)| own == other).count();
        while self.frames.pop_if(|(end, _)| *end >= shared).is_some() {}
        let (mut start, mut stack) =
            self.frames.last().map_or((0, Frames::default()), |&(end, stack)| (end + 1, stack));
        for frame in text[start..].split(|&byte| byte == b';') {
            let label = self.labels.get(frame).copied();
            let label = label.unwrap_or_else(|| {
                *self.labels.entry(frame.into()).or_insert(self.builder.frame_label(
                    Some(name(frame).trim()).filter(|own| !own.is_empty()).unwrap_or(UNKNOWN),
                    "",
                    None,
                ))
            });
            (start, stack) = (start + frame.len() + 1, self.builder.frame(stack, label));
            self.frames.push((start - 1, stack));
        }
        text.clone_into(&mut self.before);
        self.builder.untimed_samples(
            self.thread,
            stack,
            integer(count).map_or(real.round() as u64, |count| count as u64),
        );
        if real.fract() == 0.0 { Ok(()) } else { Err("Counts with fractions were rounded") }
    }
}
