//! Perfetto's protobuf traces: one packet after another, each framed as field 1 of a `Trace`.

mod annotations;
mod clocks;
mod events;
mod legacy;
mod messages;
mod packets;
mod sequence;
mod tracks;

use super::{HEAD_LEN, Input, Source};
use crate::builder::Builder;
use crate::model::Nanos;
use packets::Packets;

pub(super) const NAME: &str = "perfetto";

/// Field 1, with a length. It is also a line feed.
const PACKET_KEY: u8 = 0x0a;
const LONGEST_FRAME: usize = 11;
/// Perfetto's own writers stay below 512 KiB, but for heap dumps.
const MAX_PACKET_LEN: usize = 16 << 20;
/// The service ends a packet with these bytes now and then, so that a reader can find its way back.
const MARKER: &[u8] = b"\x82\x47\x7a\x76\xb2\x8d\x42\xba\x81\xdc\x33\x32\x6d\x57\xa0\x79";

pub(super) fn recognises(head: &[u8]) -> bool {
    let head = &head[..head.len().min(HEAD_LEN)];
    let Some((frame_len, len)) = frame(head) else { return false };
    let is_binary = head.iter().take(256).any(|&byte| byte < b'\t' || byte >= 0x80);
    match head[frame_len..].split_at_checked(len) {
        Some((packet, rest)) => {
            is_binary
                && len > 0
                && messages::fields(packet).all(|field| field.is_some())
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

pub(super) fn import(input: &mut Input, source: &Source, builder: &mut Builder) -> Result<Nanos, String> {
    let mut packets = Packets::new(builder, source);
    while let Some(flaw) = each_packet(input, |packet, at| packets.read(packet, at)) {
        let at = input.offset();
        let remedy = match flaw {
            Flaw::Cut => "The file is cut off within the packet",
            Flaw::TooLong { len } if skip(input, len) => {
                packets.lose("Packets of over 16 MiB were skipped", at);
                continue;
            }
            _ if skip_to_marker(input) => {
                packets
                    .lose("Damaged stretches were skipped, each up to the next synchronisation marker", at);
                continue;
            }
            _ => "The rest of the file cannot be read: there is no whole packet",
        };
        packets.warnings().note(format!("{remedy} at byte {at}"));
        break;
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

/// Tells whether the file had so much.
fn skip(input: &mut Input, mut len: usize) -> bool {
    while len > 0 && input.fill(1) {
        let held = input.bytes().len().min(len);
        input.consume(held);
        len -= held;
    }
    len == 0
}

fn skip_to_marker(input: &mut Input) -> bool {
    input.seek(|bytes| memchr::memmem::find(bytes, MARKER), MARKER.len(), u64::MAX)
        && skip(input, MARKER.len())
}
