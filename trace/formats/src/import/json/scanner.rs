//! A JSON scanner for what producers really write.
//!
//! Structure is checked strictly, so that a stray quote is caught within its own event. The
//! inside of a string may be any bytes, and a bare word (`NaN`) passes as a number would. So does a
//! number with a decimal comma, except in an array.

use std::borrow::Cow;

use wide::u8x16;

use super::joints::{After, Joints, Next};

const MAX_NESTING: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The bytes ran out.
    Incomplete,
    Malformed,
}

/// The text of one JSON value; empty when the value is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Raw<'a>(pub &'a [u8]);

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
        str::from_utf8(self.bare()).map_or_else(|_| String::from_utf8_lossy(self.bare()), Cow::Borrowed)
    }

    /// Also one that is quoted, or has a decimal comma.
    pub fn number(self) -> Option<f64> {
        let text = self.text();
        let number = text.parse().or_else(|_| text.trim().replacen(',', ".", 1).parse());
        number.ok().filter(|number: &f64| number.is_finite())
    }

    /// Calls `visit` with each member, if this is an object.
    pub fn members(self, mut visit: impl FnMut(Raw<'a>, Raw<'a>)) {
        // The scan that found this value has checked it, so only a non-object stops this one.
        let (mut scanner, mut is_first) = (Scanner::new(self.0), true);
        while let Ok(Some(key)) = scanner.joint(std::mem::take(&mut is_first))
            && let Ok(value) = scanner.value()
        {
            visit(key, value);
        }
    }

    /// Calls `visit` with each item of an array. Any other value that is present is its own one item.
    pub fn items(self, mut visit: impl FnMut(Raw<'a>)) {
        if !self.0.starts_with(b"[") && !self.is_absent() {
            return visit(self);
        }
        let (mut scanner, mut is_first) = (Scanner::new(self.0), true);
        while scanner.next_item(std::mem::take(&mut is_first), b'[', b']') == Ok(true)
            && let Ok(item) = scanner.item()
        {
            visit(item);
        }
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
pub(crate) struct Scanner<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
    nesting: u32,
    /// Those of the objects within values.
    joints: Option<&'a Joints<()>>,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, nesting: 0, joints: None }
    }

    pub fn remembering(self, joints: &'a Joints<()>) -> Self {
        Self { joints: Some(joints), ..self }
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

    /// That of an object's member.
    #[inline(always)]
    pub fn value(&mut self) -> Result<Raw<'a>, Stop> {
        self.any_value(true)
    }

    #[inline(always)]
    pub fn item(&mut self) -> Result<Raw<'a>, Stop> {
        self.any_value(false)
    }

    #[inline(always)]
    fn any_value(&mut self, is_member: bool) -> Result<Raw<'a>, Stop> {
        let first = self.peek()?;
        let start = self.position;
        match first {
            b'"' => {
                self.position += 1;
                self.rest_of_string()?;
            }
            b'{' => self.position = end_of_object(self.bytes, start, self.nesting, self.joints)?,
            b'[' => self.position = end_of_array(self.bytes, start, self.nesting, self.joints)?,
            _ => {
                self.word()?;
                // Only a key may follow a member's comma.
                while is_member && let [b'0'..=b'9', b',', b'0'..=b'9', ..] = self.bytes[self.position - 1..]
                {
                    self.position += 1;
                    self.word()?;
                }
            }
        }
        Ok(Raw(&self.bytes[start..self.position]))
    }

    /// Steps into an object and over its members' keys, and out of it in the end. Gives what
    /// `meaning` makes of the key. The caller scans each value, and keeps `after` from call to call.
    #[inline(always)]
    pub fn member<T: Copy>(
        &mut self,
        after: &mut After,
        joints: Option<&Joints<T>>,
        meaning: impl Fn(&[u8]) -> T,
    ) -> Result<Option<T>, Stop> {
        if *after == After::START {
            self.descend()?;
        }
        let (start, rest) = (self.position, &self.bytes[self.position..]);
        let next: Next<T> = if let Some((len, next)) = joints.and_then(|joints| joints.recall(*after, rest)) {
            self.position += len;
            next
        } else {
            let next =
                self.joint(*after == After::START)?.map(|key| (After::key(key.0), meaning(key.bare())));
            joints.inspect(|joints| joints.learn(*after, rest, self.position - start, next));
            next
        };
        Ok(next.map(|(key, meaning)| {
            *after = key;
            meaning
        }))
    }

    /// Steps to an object's next value and gives its key, or out of the object.
    #[inline(always)]
    pub fn joint(&mut self, is_first: bool) -> Result<Option<Raw<'a>>, Stop> {
        if !self.next_item(is_first, b'{', b'}')? {
            return Ok(None);
        }
        let key = self.key()?;
        // Bytes that run out here are the value's concern.
        let _ = self.peek();
        Ok(Some(key))
    }

    /// Steps to the next item of an object or array and tells whether there is one, or steps out.
    #[inline(always)]
    pub fn next_item(&mut self, is_first: bool, open: u8, close: u8) -> Result<bool, Stop> {
        if is_first {
            self.expect(open)?;
        } else if !self.take(b',')? {
            return self.expect(close).map(|()| false);
        }
        Ok(!self.take(close)?)
    }

    #[inline(always)]
    fn descend(&mut self) -> Result<(), Stop> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING { Err(Stop::Malformed) } else { Ok(()) }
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
            match stops(u8x16::new(*vector)).to_bitmask() {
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
    u8x16::new(vector)
}

#[inline(never)]
fn end_of_object(
    bytes: &[u8],
    position: usize,
    nesting: u32,
    joints: Option<&Joints<()>>,
) -> Result<usize, Stop> {
    let (mut scanner, mut after) = (Scanner { bytes, position, nesting, joints }, After::START);
    while scanner.member(&mut after, joints, |_| ())?.is_some() {
        scanner.value()?;
    }
    Ok(scanner.position)
}

#[inline(never)]
fn end_of_array(
    bytes: &[u8],
    position: usize,
    nesting: u32,
    joints: Option<&Joints<()>>,
) -> Result<usize, Stop> {
    let mut scanner = Scanner { bytes, position, nesting, joints };
    scanner.descend()?;
    let mut has_item = scanner.next_item(true, b'[', b']')?;
    while has_item {
        scanner.item()?;
        has_item = scanner.next_item(false, b'[', b']')?;
    }
    Ok(scanner.position)
}
