//! Perfetto's protobuf traces: one packet after another, each framed as field 1 of a `Trace`.

mod annotations;
mod atrace;
mod clocks;
mod events;
mod legacy;
mod messages;
mod order;
mod packets;
mod samples;
mod sequence;
mod tracks;

use prost::Message;
use tracescape_core::Nanos;
use tracescape_core::input::Input;

use super::format::{Fault, Format, HEAD_LEN, Import};
use packets::Packets;

pub(super) const FORMAT: Format = Format::new(NAME, recognises, import);

const NAME: &str = "perfetto";

/// Field 1, with a length. It is also a line feed.
const PACKET_KEY: u8 = 0x0a;
const LONGEST_FRAME: usize = 11;
/// Perfetto's own writers stay below 512 KiB, but for heap dumps.
const MAX_PACKET_LEN: usize = 16 << 20;
/// The service ends a packet with these bytes now and then, so that a reader can find its way back.
const MARKER: &[u8] = b"\x82\x47\x7a\x76\xb2\x8d\x42\xba\x81\xdc\x33\x32\x6d\x57\xa0\x79";

const DAMAGED: Fault = "Damaged stretches were skipped, each up to the next synchronisation marker";

fn recognises(head: &[u8]) -> bool {
    let head = &head[..head.len().min(HEAD_LEN)];
    let Some((frame_len, len)) = frame(head) else { return false };
    let start = &head[..head.len().min(256)];
    let is_binary = start.iter().any(|&byte| byte < b'\t')
        || str::from_utf8(start).is_err_and(|fault| fault.error_len().is_some());
    match head[frame_len..].split_at_checked(len) {
        Some((packet, rest)) => {
            is_binary
                && len > 0
                && messages::Packet::decode(packet).is_ok()
                && rest.first().is_none_or(|&key| key == PACKET_KEY)
        }
        // Text that begins with a line feed gives no length of three bytes, unless it is Chinese.
        None => head.len() == HEAD_LEN && len <= MAX_PACKET_LEN && head.iter().any(|&byte| byte < b'\t'),
    }
}

/// The length of a packet's key and length, and that of the packet.
fn frame(bytes: &[u8]) -> Option<(usize, usize)> {
    let mut rest = bytes.strip_prefix(&[PACKET_KEY])?;
    let len = prost::decode_length_delimiter(&mut rest).ok()?;
    Some((bytes.len() - rest.len(), len))
}

fn import(Import { input, source, builder, .. }: Import) -> Result<Nanos, String> {
    let mut packets = Packets::new(builder, source);
    while let Some(flaw) = each_packet(input, |packet, at| packets.read(packet, at)) {
        let at = input.offset();
        let claimed_len = if let Flaw::TooLong { len } = flaw { len } else { usize::MAX };
        match (skip(input, claimed_len), flaw) {
            (Skipped::ToMarker, _) => packets.lose(DAMAGED, at),
            (Skipped::Whole, _) => packets.lose("Packets of over 16 MiB were skipped", at),
            (Skipped::ToEnd, Flaw::Cut) => {
                packets.warnings().note(format!("The file is cut off within the packet at byte {at}"))
            }
            (Skipped::ToEnd, _) => packets
                .warnings()
                .note(format!("The rest of the file cannot be read: there is no whole packet at byte {at}")),
        }
    }
    packets.finish();
    Ok(0)
}

/// Why no packet can be read where the input stands.
enum Flaw {
    Cut,
    TooLong { len: usize },
    Unframed,
}

/// Calls `read` with each packet and its position, up to the end or a flaw.
fn each_packet(input: &mut Input, mut read: impl FnMut(&[u8], u64)) -> Option<Flaw> {
    loop {
        let is_whole = input.fill(LONGEST_FRAME);
        let (frame_len, len) = match (frame(input.bytes()), input.bytes()) {
            (Some(frame), _) => frame,
            (None, []) => return None,
            (None, [PACKET_KEY, ..]) if !is_whole => return Some(Flaw::Cut),
            (None, _) => return Some(Flaw::Unframed),
        };
        if len > MAX_PACKET_LEN {
            return Some(Flaw::TooLong { len: len.saturating_add(frame_len) });
        }
        if !input.fill(frame_len + len) {
            return Some(Flaw::Cut);
        }
        read(&input.bytes()[frame_len..][..len], input.offset());
        input.consume(frame_len + len);
    }
}

enum Skipped {
    Whole,
    ToMarker,
    ToEnd,
}

/// Skips `len` bytes, unless a marker among them shows that length to be damage.
fn skip(input: &mut Input, mut len: usize) -> Skipped {
    loop {
        let is_more = input.fill(2 * MARKER.len());
        let held = &input.bytes()[..input.bytes().len().min(len)];
        let (count, outcome) = match memchr::memmem::find(held, MARKER) {
            Some(at) => (at + MARKER.len(), Some(Skipped::ToMarker)),
            None if held.len() == len => (len, Some(Skipped::Whole)),
            None if !is_more => (held.len(), Some(Skipped::ToEnd)),
            None => (held.len() - MARKER.len(), None),
        };
        input.consume(count);
        len -= count;
        if let Some(outcome) = outcome {
            return outcome;
        }
    }
}
