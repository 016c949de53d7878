//! Reads a large document value by value, for formats whose parts depend on one another.

use memchr::memmem;
use tracescape_core::builder::Warnings;
use tracescape_core::input::Input;

use super::walk::{Halt, scan};
use super::{Raw, Scanner, Stop};

const MAX_NESTING: u32 = 512;

pub(crate) type Pulled<T = ()> = Result<T, Halt>;

pub(crate) struct Puller<'i, 'a> {
    input: &'i mut Input<'a>,
    nesting: u32,
}

/// Whether the start of a file is an object with all the keys of one of the sets, and no Chrome trace.
pub(crate) fn has_keys(head: &[u8], sets: &[&[&str]]) -> bool {
    let head = &head[..head.len().min(crate::import::format::HEAD_LEN)];
    let has = |key: &&str| {
        let quoted = format!("\"{key}\"");
        memmem::find_iter(head, &quoted)
            .any(|at| head[at + quoted.len()..].trim_ascii_start().starts_with(b":"))
    };
    head.trim_ascii_start().starts_with(b"{")
        && sets.iter().any(|keys| keys.iter().all(has))
        && !["traceEvents", "ph"].iter().any(has)
}

/// Has `read` take each document of the file. What it has taken before any damage stands.
pub(crate) fn pull(input: &mut Input, mut read: impl FnMut(&mut Puller) -> Pulled) -> Warnings {
    let (mut puller, mut warnings) = (Puller { input, nesting: 0 }, Warnings::default());
    while puller.peek().is_ok() {
        let Err(halt) = read(&mut puller) else { continue };
        let (input, at) = (&mut *puller.input, puller.nesting);
        match halt {
            Halt::Ended => {
                input.consume(input.bytes().len());
                warnings.note(format!("The file is cut off at {}", input.place()));
            }
            _ => warnings.count("Documents are damaged (not valid JSON), and their rest was skipped", || {
                input.place()
            }),
        }
        // A further document begins a line.
        input.consume(usize::from(at == 0).min(input.bytes().len()));
        if !input.seek(|bytes| memmem::find(bytes, b"\n{"), 2, u64::MAX) {
            break;
        }
        puller.nesting = 0;
    }
    warnings
}

impl Puller<'_, '_> {
    #[inline]
    fn take<T>(&mut self, mut attempt: impl FnMut(&mut Scanner) -> Result<T, Stop>) -> Pulled<T> {
        let (found, len) = scan(self.input, |scanner, _| attempt(scanner))?;
        self.input.consume(len);
        Ok(found)
    }

    #[inline]
    fn peek(&mut self) -> Pulled<u8> {
        self.take(|scanner| scanner.peek())
    }

    /// One that is small enough to hold at once.
    #[inline]
    pub fn value<T>(&mut self, mut read: impl FnMut(Raw) -> T) -> Pulled<T> {
        self.take(|scanner| scanner.item().map(&mut read))
    }

    pub fn text(&mut self) -> Pulled<String> {
        self.value(|raw| raw.text().into_owned())
    }

    pub fn number(&mut self) -> Pulled<Option<f64>> {
        self.value(|raw| raw.number())
    }

    /// Of any size.
    pub fn skip(&mut self) -> Pulled {
        match self.peek()? {
            b'{' => self.members(|puller, _| puller.skip()),
            b'[' => self.items(Self::skip),
            _ => self.value(|_| ()),
        }
    }

    /// `read` takes each member's value. What is no object is skipped.
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Pulled) -> Pulled {
        let mut key = String::new();
        self.each(b'{', b'}', |puller| {
            puller.take(|scanner| scanner.key().map(|raw| key.replace_range(.., &raw.text())))?;
            read(puller, &key)
        })
    }

    /// `read` takes each item. What is no array is skipped.
    #[inline]
    pub fn items(&mut self, read: impl FnMut(&mut Self) -> Pulled) -> Pulled {
        self.each(b'[', b']', read)
    }

    /// Each item of an array of small values.
    #[inline]
    pub fn values(&mut self, mut read: impl FnMut(Raw)) -> Pulled {
        self.items(|puller| puller.value(&mut read))
    }

    #[inline]
    fn each(&mut self, open: u8, close: u8, mut read: impl FnMut(&mut Self) -> Pulled) -> Pulled {
        if self.peek()? != open {
            return self.skip();
        }
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Halt::Malformed);
        }
        let mut is_first = true;
        while self.take(|scanner| scanner.next_item(is_first, open, close))? {
            is_first = false;
            read(self)?;
        }
        self.nesting -= 1;
        Ok(())
    }
}
