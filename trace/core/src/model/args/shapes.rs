//! Splits arguments into their values and their *shape*: the text around those.
//!
//! The events of one name mostly share a shape, so comparing bytes takes the place of parsing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{decode, has_members, is_valid};
use crate::compression::{Bytes, encode};

/// Most strings are shorter, and end before a vectorised search has begun.
const SHORT: usize = 16;
pub(super) const MAX_VALUES: usize = 512;

#[derive(Debug)]
pub(crate) struct Shape {
    /// Before each value, and after the last.
    pub literals: Vec<Vec<u8>>,
    /// Of each value, as [`decode`] has it. What cannot be split is one value without a key.
    pub keys: Vec<Option<String>>,
}

impl Shape {
    fn of(literals: &[Bytes]) -> Option<Self> {
        let mut numbered = Vec::new();
        for (nth, literal) in literals.iter().enumerate() {
            numbered.extend(literal.0);
            if nth + 1 < literals.len() {
                numbered.extend(nth.to_string().bytes());
            }
        }
        let mut keys = vec![None; literals.len() - 1];
        if !keys.is_empty() {
            is_valid(&numbered).then_some(())?;
            for (key, nth) in decode(&numbered) {
                *keys.get_mut(nth.parse::<usize>().ok()?)? = Some(key);
            }
        }
        // Nested keys repeat their path, and must not outgrow the text by much.
        let distinct = FxHashSet::from_iter(keys.iter().flatten());
        let is_plain = distinct.len() == keys.len()
            && distinct.iter().map(|key| key.len()).sum::<usize>() <= 8 * numbered.len();
        is_plain.then(|| Self { literals: literals.iter().map(|own| own.0.to_vec()).collect(), keys })
    }

    #[inline]
    fn fits(&self, json: &[u8], values: &mut Vec<Range<usize>>) -> Option<()> {
        let ((last, others), mut at) = (self.literals.split_last()?, 0);
        values.clear();
        for literal in others {
            let start = json[at..].starts_with(literal).then_some(at + literal.len())?;
            at = value_end(json, start)?;
            values.push(start..at);
        }
        (json[at..].iter().eq(last)).then_some(())
    }
}

/// Of the string that opens at `start`.
#[inline]
fn string_end(json: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        let (near, far) = json.get(at..)?.split_at(SHORT.min(json.len() - at));
        let is_special = |&byte: &u8| byte == b'"' || byte == b'\\';
        at +=
            near.iter().position(is_special).or_else(|| Some(SHORT + memchr::memchr2(b'"', b'\\', far)?))?;
        if json[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// None for an object that has members, each of which is a value of its own.
#[inline]
fn value_end(json: &[u8], start: usize) -> Option<usize> {
    match *json.get(start)? {
        b'"' => string_end(json, start),
        b'{' => {
            Some(after_blanks(json, start + 1)).filter(|&at| json.get(at) == Some(&b'}')).map(|at| at + 1)
        }
        b'[' => {
            let (mut at, mut depth) = (start + 1, 1_usize);
            while depth > 0 {
                let byte = *json.get(at)?;
                depth = depth + usize::from(byte == b'[') - usize::from(byte == b']');
                at = if byte == b'"' { string_end(json, at)? } else { at + 1 };
            }
            Some(at)
        }
        _ => {
            let len = json[start..].iter().position(|&byte| byte <= b' ' || byte == b',' || byte == b'}')?;
            (len > 0).then_some(start + len)
        }
    }
}

fn after_blanks(json: &[u8], at: usize) -> usize {
    json.len() - json[at..].trim_ascii_start().len()
}

fn find_values(json: &[u8], values: &mut Vec<Range<usize>>) -> Option<()> {
    let mut at = (json.is_empty() || json.starts_with(b"{")).then_some(0)?;
    values.clear();
    while let Some(key) = memchr::memchr(b'"', &json[at..]) {
        let colon = Some(after_blanks(json, string_end(json, at + key)?))
            .filter(|&at| json.get(at) == Some(&b':'))?;
        at = after_blanks(json, colon + 1);
        match value_end(json, at) {
            Some(end) if values.len() < MAX_VALUES => values.push(std::mem::replace(&mut at, end)..end),
            None if json.get(at) == Some(&b'{') => {}
            _ => return None,
        }
    }
    (!values.is_empty() || !has_members(json)).then_some(())
}

#[derive(Debug)]
pub(crate) struct Shapes {
    /// The first is that of what cannot be split.
    pub all: Vec<Shape>,
    /// Of the arguments that were split last.
    pub values: Vec<Range<usize>>,
    numbers: FxHashMap<Vec<u8>, usize>,
    last_of_label: FxHashMap<u32, usize>,
}

impl Default for Shapes {
    fn default() -> Self {
        let (values, numbers, last_of_label) = Default::default();
        Self {
            all: vec![Shape { literals: vec![Vec::new(); 2], keys: vec![None] }],
            values,
            numbers,
            last_of_label,
        }
    }
}

impl Shapes {
    /// How many distinct texts around values it has seen.
    pub fn seen(&self) -> usize {
        self.numbers.len()
    }

    /// Gives the shape's number, and leaves the places of the [`values`](Self::values).
    pub fn split(&mut self, label: u32, json: &[u8]) -> usize {
        let last = self.last_of_label.entry(label).or_default();
        if *last > 0 && self.all[*last].fits(json, &mut self.values).is_some() {
            return *last;
        }
        *last = find_values(json, &mut self.values).map_or(0, |()| {
            let starts = [0].into_iter().chain(self.values.iter().map(|value| value.end));
            let ends = self.values.iter().map(|value| value.start).chain([json.len()]);
            let literals = Vec::from_iter(starts.zip(ends).map(|(start, end)| Bytes(&json[start..end])));
            *self.numbers.entry(encode(&literals)).or_insert_with(|| {
                Shape::of(&literals).map_or(0, |shape| {
                    self.all.push(shape);
                    self.all.len() - 1
                })
            })
        });
        if *last == 0 {
            self.values.clear();
            self.values.push(0..json.len());
        }
        *last
    }
}
