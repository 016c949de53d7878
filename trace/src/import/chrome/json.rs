//! A JSON scanner for what producers really write.
//!
//! Structure is checked strictly, so that a stray quote is caught within its own event. The
//! inside of a string may be any bytes, and a bare word (`NaN`) passes as a number would.

use std::borrow::Cow;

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
        let _ = Scanner::new(self.0).object(|key, scanner| scanner.value().map(|value| visit(key, value)));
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

pub(super) struct Scanner<'a> {
    bytes: &'a [u8],
    pub position: usize,
    nesting: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, nesting: 0 }
    }

    /// Skips white space and shows the next byte.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match *self.bytes.get(self.position).ok_or(Stop::Incomplete)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.position += 1,
                byte => return Ok(byte),
            }
        }
    }

    /// Steps over `byte` if it comes next.
    #[inline]
    pub fn take(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.position += usize::from(found);
        Ok(found)
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.take(byte)? { Ok(()) } else { Err(Stop::Malformed) }
    }

    /// A member's name and its colon.
    #[inline]
    pub fn key(&mut self) -> Result<Raw<'a>, Stop> {
        self.expect(b'"')?;
        let start = self.position - 1;
        self.rest_of_string()?;
        let key = Raw(&self.bytes[start..self.position]);
        self.expect(b':').map(|()| key)
    }

    pub fn value(&mut self) -> Result<Raw<'a>, Stop> {
        let first = self.peek()?;
        let start = self.position;
        match first {
            b'"' => {
                self.position += 1;
                self.rest_of_string()?;
            }
            b'{' => self.object(|_, scanner| scanner.value().map(drop))?,
            b'[' => self.list(b'[', b']', |scanner| scanner.value().map(drop))?,
            _ => self.word()?,
        }
        Ok(Raw(&self.bytes[start..self.position]))
    }

    /// `member` gets each key, and must scan its value.
    pub fn object(
        &mut self,
        mut member: impl FnMut(Raw<'a>, &mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.list(b'{', b'}', |scanner| member(scanner.key()?, scanner))
    }

    fn list(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.expect(open)?;
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Stop::Malformed);
        }
        while !self.take(close)? {
            item(self)?;
            if !self.take(b',')? {
                self.expect(close)?;
                break;
            }
        }
        self.nesting -= 1;
        Ok(())
    }

    #[inline]
    fn rest_of_string(&mut self) -> Result<(), Stop> {
        loop {
            let rest = self.bytes.get(self.position..).ok_or(Stop::Incomplete)?;
            let at = memchr::memchr2(b'"', b'\\', rest).ok_or(Stop::Incomplete)?;
            self.position += at + 1;
            if rest[at] == b'"' {
                return Ok(());
            }
            self.position += 1;
        }
    }

    fn word(&mut self) -> Result<(), Stop> {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
        match self.bytes[self.position..].iter().position(|byte| !in_word(byte)) {
            None => Err(Stop::Incomplete),
            Some(0) => Err(Stop::Malformed),
            Some(len) => {
                self.position += len;
                Ok(())
            }
        }
    }
}
