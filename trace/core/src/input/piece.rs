use std::ops::Range;

/// A stretch of a file's text that was read ahead.
///
/// Its lead, a copy of the last bytes before it, comes first, so that a reader who is in the middle of
/// an event can go on in it.
#[derive(Default)]
pub struct Piece {
    offset: u64,
    buffer: Vec<u8>,
    text: Range<usize>,
    lead_len: usize,
    newlines: u64,
}

pub fn newlines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Piece {
    /// Uses this one's memory for the text at `offset`, of which `read` gives up to `len` bytes.
    pub(super) fn refill(
        self,
        offset: u64,
        lead: &[u8],
        len: usize,
        read: impl FnOnce(&mut [u8]) -> usize,
    ) -> Self {
        const PAGE_LEN: usize = 4096;
        let mut buffer = self.buffer;
        buffer.resize(lead.len() + PAGE_LEN + len, 0);
        // Half a page off the file's pages. Some AMD processors copy five times slower to just past
        // the source's position within a page, which is where a large `Vec` begins.
        let address = buffer[lead.len()..].as_ptr().addr();
        let start =
            lead.len() + (offset as usize).wrapping_add(PAGE_LEN / 2).wrapping_sub(address) % PAGE_LEN;
        buffer[start - lead.len()..start].copy_from_slice(lead);
        let text = start..start + read(&mut buffer[start..start + len]);
        Self { offset, newlines: newlines(&buffer[text.clone()]), buffer, text, lead_len: lead.len() }
    }

    /// Where its text lies in the file.
    #[inline]
    pub fn span(&self) -> Range<u64> {
        self.offset..self.offset + self.text.len() as u64
    }

    #[inline]
    pub fn text(&self) -> &[u8] {
        &self.buffer[self.text.clone()]
    }

    pub(super) fn lead(&self) -> &[u8] {
        &self.lead_and_text()[..self.lead_len]
    }

    #[inline]
    pub(super) fn lead_and_text(&self) -> &[u8] {
        &self.buffer[self.text.start - self.lead_len..self.text.end]
    }

    /// In its lead and text. The text's were counted while it was in the cache.
    pub(super) fn newlines(&self) -> u64 {
        newlines(self.lead()) + self.newlines
    }
}
