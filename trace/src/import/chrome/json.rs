//! A JSON scanner for what producers really write.
//!
//! Structure is checked strictly, so that a stray quote is caught within its own event. The
//! inside of a string may be any bytes, and a bare word (`NaN`) passes as a number would.

use std::borrow::Cow;

use wide::u8x16;

const MAX_NESTING: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// The bytes ran out.
    Incomplete,
    Malformed,
}

/// The text of one JSON value; empty when the value is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Raw<'a>(pub &'a [u8]);

impl<'a> Raw<'a> {
    pub fn is_absent(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    pub fn is_true(self) -> bool {
        matches!(self.bare(), b"true" | b"1")
    }

    /// Without its quotes, so that `7` and `"7"` are the same. Escapes stay.
    #[inline]
    pub fn bare(self) -> &'a [u8] {
        match self.0 {
            [b'"', inside @ .., b'"'] => inside,
            b"null" => b"",
            other => other,
        }
    }

    /// A string with a bad escape, such as a Windows path, is taken as it stands.
    pub fn text(self) -> Cow<'a, str> {
        if memchr::memchr(b'\\', self.0).is_some()
            && let Ok(text) = serde_json::from_str::<String>(&String::from_utf8_lossy(self.0))
        {
            return Cow::Owned(text);
        }
        String::from_utf8_lossy(self.bare())
    }

    /// Calls `visit` with each member, if this is an object.
    pub fn members(self, mut visit: impl FnMut(Raw<'a>, Raw<'a>)) {
        // The scan that found this value has checked it, so only a non-object stops this one.
        let _ = Scanner::new(self.0).object(&mut visit);
    }

    pub fn member(self, name: &str) -> Raw<'a> {
        let mut found = Raw::default();
        self.members(|key, value| {
            if key.bare() == name.as_bytes() {
                found = value;
            }
        });
        found
    }
}

/// Its methods are all inlined, which keeps the position in a register.
pub(super) struct Scanner<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
    nesting: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, nesting: 0 }
    }

    /// Skips white space and shows the next byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            let byte = *self.bytes.get(self.position).ok_or(Stop::Incomplete)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') {
                return Ok(byte);
            }
            self.position += 1;
        }
    }

    /// Steps over `byte` if it comes next.
    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> Result<bool, Stop> {
        if self.bytes.get(self.position) == Some(&byte) || self.peek()? == byte {
            self.position += 1;
            return Ok(true);
        }
        Ok(false)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.take(byte)? { Ok(()) } else { Err(Stop::Malformed) }
    }

    /// A member's name and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Raw<'a>, Stop> {
        self.expect(b'"')?;
        let start = self.position - 1;
        self.rest_of_string()?;
        let key = Raw(&self.bytes[start..self.position]);
        self.expect(b':').map(|()| key)
    }

    #[inline(always)]
    pub fn value(&mut self) -> Result<Raw<'a>, Stop> {
        let first = self.peek()?;
        let start = self.position;
        match first {
            b'"' => {
                self.position += 1;
                self.rest_of_string()?;
            }
            b'{' | b'[' => self.position = end_of_list(self.bytes, start, self.nesting)?,
            _ => self.word()?,
        }
        Ok(Raw(&self.bytes[start..self.position]))
    }

    /// Enters an object or an array, and tells whether it has an item.
    #[inline(always)]
    pub fn open(&mut self, open: u8, close: u8) -> Result<bool, Stop> {
        self.expect(open)?;
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Stop::Malformed);
        }
        Ok(!self.take(close)?)
    }

    /// Steps from an item to the next, or out of their object or array.
    #[inline(always)]
    pub fn has_more(&mut self, close: u8) -> Result<bool, Stop> {
        if self.take(b',')? { Ok(!self.take(close)?) } else { self.expect(close).map(|()| false) }
    }

    #[inline(always)]
    fn object(&mut self, mut member: impl FnMut(Raw<'a>, Raw<'a>)) -> Result<(), Stop> {
        let mut has_more = self.open(b'{', b'}')?;
        while has_more {
            member(self.key()?, self.value()?);
            has_more = self.has_more(b'}')?;
        }
        Ok(())
    }

    #[inline(always)]
    fn array(&mut self) -> Result<(), Stop> {
        let mut has_more = self.open(b'[', b']')?;
        while has_more {
            self.value()?;
            has_more = self.has_more(b']')?;
        }
        Ok(())
    }

    #[inline(always)]
    fn rest_of_string(&mut self) -> Result<(), Stop> {
        loop {
            self.skip_until(|bytes| bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\')))?;
            if self.bytes[self.position] == b'"' {
                self.position += 1;
                return Ok(());
            }
            self.position += 2;
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Result<(), Stop> {
        let start = self.position;
        self.skip_until(|bytes| {
            let letters = within(bytes | u8x16::splat(b'a' - b'A'), b'a', b'z');
            !(letters
                | within(bytes, b'0', b'9')
                | within(bytes, b'-', b'.')
                | bytes.simd_eq(u8x16::splat(b'+')))
        })?;
        if self.position == start { Err(Stop::Malformed) } else { Ok(()) }
    }

    /// Moves to the first byte that `stops` marks. Most tokens end within one vector, and a call to
    /// `memchr` would cost more than that.
    #[inline(always)]
    fn skip_until(&mut self, stops: impl Fn(u8x16) -> u8x16) -> Result<(), Stop> {
        while let Some(vector) =
            self.bytes.get(self.position..self.position + LANES).and_then(<[u8]>::first_chunk)
        {
            match stops(u8x16::from_array(*vector)).to_bitmask() {
                0 => self.position += LANES,
                marks => {
                    self.position += marks.trailing_zeros() as usize;
                    return Ok(());
                }
            }
        }
        self.position += stops(padded(self.bytes, self.position)).to_bitmask().trailing_zeros() as usize;
        if self.position < self.bytes.len() { Ok(()) } else { Err(Stop::Incomplete) }
    }
}

const LANES: usize = 16;

#[inline(always)]
fn within(bytes: u8x16, least: u8, greatest: u8) -> u8x16 {
    let above = bytes - u8x16::splat(least);
    above.min(u8x16::splat(greatest - least)).simd_eq(above)
}

/// The last bytes, too few for a vector.
#[cold]
fn padded(bytes: &[u8], from: usize) -> u8x16 {
    let (mut vector, rest) = ([0; LANES], bytes.get(from..).unwrap_or_default());
    vector[..rest.len()].copy_from_slice(rest);
    u8x16::from_array(vector)
}

/// The position after the object or array that begins at `position`.
#[inline(never)]
fn end_of_list(bytes: &[u8], position: usize, nesting: u32) -> Result<usize, Stop> {
    let mut scanner = Scanner { bytes, position, nesting };
    if bytes[position] == b'{' { scanner.object(|_, _| {}) } else { scanner.array() }?;
    Ok(scanner.position)
}
