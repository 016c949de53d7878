//! The arguments of one block as typed columns, one for each key. They give back the very text that they were made of,
//! once that is mended.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::shapes::{MAX_VALUES, Shapes};
use super::{decode, is_valid, valid};
use crate::compression::{Bytes, compress, decompress, encode};
use crate::model::BLOCK_LEN;
use crate::model::page::Contents;
use crate::table::Table;

/// Of a block's arguments, as text and as columns.
const MAX_LEN: usize = 512 << 20;

/// What a filter asks of an argument.
pub trait ValueTest {
    /// No other test has the same.
    fn id(&self) -> u64;
    /// None for any.
    fn key(&self) -> Option<&str>;
    /// The value is as [`decode`] has it.
    fn passes(&self, value: &str) -> bool;
    fn passes_integer(&self, value: i64) -> bool;
    /// False only if none of them does.
    fn may_pass(&self, values: RangeInclusive<i64>) -> bool;
}

/// Whether the JSON text of a value passes. One without a key is a whole object.
pub(crate) fn passes(test: &dyn ValueTest, key: Option<&str>, text: &[u8]) -> bool {
    let is_wanted = |key: &str| test.key().is_none_or(|wanted| wanted == key);
    match (key, text) {
        (None, _) => decode(text).iter().any(|(key, value)| is_wanted(key) && test.passes(value)),
        (Some(key), _) if !is_wanted(key) => false,
        _ if let Some(value) = integer(text) => test.passes_integer(value),
        _ => test.passes(&value_text(text)),
    }
}

/// As [`decode`] has the value with that JSON text.
pub(super) fn value_text(json: &[u8]) -> Cow<'_, str> {
    match json {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => String::from_utf8_lossy(inner),
        _ if integer(json).is_some() => String::from_utf8_lossy(json),
        _ => match serde_json::from_slice(json) {
            Ok(Value::String(text)) => text.into(),
            Ok(other) => other.to_string().into(),
            Err(_) => String::from_utf8_lossy(json),
        },
    }
}

/// Only if it is written as it would be again.
#[inline]
fn integer(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let is_plain = (1..=18).contains(&digits.len()) && (digits[0] != b'0' || text.len() == 1);
    let add = |all: i64, digit: &u8| digit.is_ascii_digit().then(|| 10 * all + i64::from(digit - b'0'));
    let value = is_plain.then(|| digits.iter().try_fold(0, add))??;
    Some(if digits.len() < text.len() { -value } else { value })
}

/// The text of each slice's arguments.
#[derive(Debug, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct BlockArgs {
    /// It may stop after the last slice that has any.
    pub ends: Vec<usize>,
    pub text: Vec<u8>,
}

impl BlockArgs {
    pub fn get(&self, at: usize) -> &[u8] {
        self.ends
            .get(at)
            .map_or(&[], |&end| &self.text[at.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    #[inline]
    pub fn set(&mut self, at: usize, json: &[u8]) {
        if !json.is_empty() {
            self.ends.resize(at, self.text.len());
            self.text.extend_from_slice(json);
            self.ends.push(self.text.len());
        }
    }

    /// Takes out those of the first so many slices.
    pub fn take(&mut self, slices: usize) -> Self {
        let ends = self.ends.split_off(slices.min(self.ends.len()));
        let len = self.ends.last().copied().unwrap_or(0);
        let rest =
            Self { ends: ends.into_iter().map(|end| end - len).collect(), text: self.text.split_off(len) };
        std::mem::replace(self, rest)
    }
}

impl Contents for BlockArgs {
    fn size(&self) -> usize {
        self.text.capacity() + size_of_val(&self.ends[..])
    }
}

// The order of fields and variants is the format: change none. All bytes are compressed.
#[derive(Serialize, Deserialize)]
pub(crate) struct ArgColumns<'a> {
    /// A list of [`Layout`].
    #[serde(borrow)]
    layouts: Bytes<'a>,
    /// A table of each slice's position in that list.
    of_slices: Bytes<'a>,
    columns: Vec<(Option<&'a str>, Values<'a>)>,
}

/// A shape's literals, and the column of each value between them.
type Layout<'a> = (Vec<Bytes<'a>>, Vec<usize>);

#[derive(Serialize, Deserialize)]
enum Values<'a> {
    /// The least, the greatest, and a table of each one's difference from the one before.
    Integers(i64, i64, #[serde(borrow)] Bytes<'a>),
    /// A list of the distinct JSON texts, and a table of each value's position in it.
    Texts(Bytes<'a>, Bytes<'a>),
}

fn pack(numbers: Vec<i64>) -> Vec<u8> {
    Table::of_columns([numbers]).compressed()
}

fn unpack(Bytes(bytes): Bytes) -> Option<Vec<i64>> {
    Some(Table::<1>::from_compressed(bytes)?.column(0))
}

fn summed(mut differences: Vec<i64>) -> Vec<i64> {
    (1..differences.len()).for_each(|at| differences[at] = differences[at].wrapping_add(differences[at - 1]));
    differences
}

/// None if `is_sound` refuses one.
fn encode_values(texts: &[&[u8]], is_sound: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let mut values = Vec::with_capacity(texts.len());
    values.extend(texts.iter().map_while(|text| integer(text)));
    if values.len() == texts.len() {
        let [least, greatest] =
            [values.iter().min(), values.iter().max()].map(|own| own.copied().unwrap_or(0));
        (1..values.len()).rev().for_each(|at| values[at] -= values[at - 1]);
        return Some(encode(&Values::Integers(least, greatest, Bytes(&pack(values)))));
    }
    let (mut numbers, mut distinct, mut picks) =
        (FxHashMap::default(), Vec::new(), Vec::with_capacity(texts.len()));
    for alike in texts.chunk_by(|a, b| a == b) {
        let number = *numbers.entry(alike[0]).or_insert_with(|| {
            distinct.push(Bytes(alike[0]));
            distinct.len() as i64 - 1
        });
        picks.extend(alike.iter().map(|_| number));
    }
    distinct
        .iter()
        .all(|text| is_sound(text.0))
        .then(|| encode(&Values::Texts(Bytes(&compress(&encode(&distinct))), Bytes(&pack(picks)))))
}

/// What may still be decompressed, so that a small frame cannot take all memory.
struct Room(usize);

impl Room {
    fn decompress(&mut self, Bytes(bytes): Bytes) -> Option<Vec<u8>> {
        decompress(bytes, self.0).inspect(|plain| self.0 -= plain.len())
    }

    fn unpack(&mut self, bytes: Bytes) -> Option<Vec<i64>> {
        let numbers = unpack(bytes)?;
        self.0 = self.0.checked_sub(size_of_val(&numbers[..]))?;
        Some(numbers)
    }

    /// Takes one of up to `most` items off the start of `plain`. Each may take a byte there, and many once it is read.
    fn list<'a, T: Deserialize<'a>>(&mut self, plain: &mut &'a [u8], most: usize) -> Option<Vec<T>> {
        let len = postcard::from_bytes::<usize>(plain).ok().filter(|&len| len <= most)?;
        self.0 = self.0.checked_sub(len * size_of::<T>())?;
        let (list, rest) = postcard::take_from_bytes(plain).ok()?;
        *plain = rest;
        Some(list)
    }

    fn layouts<'a>(&mut self, plain: &'a [u8]) -> Option<Vec<Layout<'a>>> {
        let (len, mut rest) =
            postcard::take_from_bytes::<usize>(plain).ok().filter(|own| own.0 <= BLOCK_LEN + 1)?;
        (0..len)
            .map(|_| Some((self.list(&mut rest, MAX_VALUES + 1)?, self.list(&mut rest, MAX_VALUES)?)))
            .collect()
    }
}

impl<'a> ArgColumns<'a> {
    /// `labels` has one for each slice.
    pub fn encode(args: &BlockArgs, labels: &[i64]) -> Vec<u8> {
        let encode_mended = || {
            let mut mended = BlockArgs::default();
            (0..labels.len()).for_each(|at| mended.set(at, &valid(args.get(at).to_vec())));
            Self::encode_as(&mended, labels, true)
        };
        Self::encode_as(args, labels, false).or_else(encode_mended).unwrap_or_default()
    }

    /// None if any needs mending. Only distinct values have to be looked at for that.
    fn encode_as(args: &BlockArgs, labels: &[i64], are_mended: bool) -> Option<Vec<u8>> {
        let (mut shapes, mut of_slices) = (Shapes::default(), Vec::with_capacity(labels.len()));
        let (mut numbers, mut keys, mut texts) = (FxHashMap::default(), Vec::new(), Vec::<Vec<&[u8]>>::new());
        let mut columns_of: Vec<Vec<usize>> = Vec::new();
        for (at, &label) in labels.iter().enumerate() {
            let json = args.get(at);
            let shape = shapes.split(label as u32, json);
            for new in &shapes.all[columns_of.len()..] {
                let mut number = |key: &Option<String>| {
                    *numbers.entry(key.clone()).or_insert_with(|| {
                        keys.push(key.clone());
                        keys.len() - 1
                    })
                };
                columns_of.push(new.keys.iter().map(&mut number).collect());
                texts.resize_with(keys.len(), Vec::new);
            }
            for (&column, value) in columns_of[shape].iter().zip(&shapes.values) {
                texts[column].push(&json[value.clone()]);
            }
            of_slices.push(shape as i64);
        }
        let literals = shapes.all.iter().map(|shape| shape.literals.iter().map(|own| Bytes(own)).collect());
        let layouts: Vec<Layout> = literals.zip(columns_of).collect();
        let mut bytes = encode(&(Bytes(&compress(&encode(&layouts))), Bytes(&pack(of_slices)), keys.len()));
        for (key, texts) in keys.iter().zip(&texts) {
            bytes.extend(encode(key));
            let is_sound = |text: &[u8]| match key {
                Some(_) => is_valid(&[br#"{"":"#, text, b"}"].concat()),
                None => is_valid(text),
            };
            bytes.extend(encode_values(texts, |text| are_mended || is_sound(text))?);
        }
        Some(bytes)
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn to_text(&self) -> Option<BlockArgs> {
        let mut room = Room(MAX_LEN);
        let layouts = room.decompress(self.layouts)?;
        let layouts = room.layouts(&layouts)?;
        let unpacked = self.columns.iter().map(|(_, values)| match *values {
            Values::Integers(.., differences) => Some((summed(room.unpack(differences)?), None)),
            Values::Texts(distinct, picks) => Some((room.unpack(picks)?, Some(room.decompress(distinct)?))),
        });
        let unpacked: Vec<_> = unpacked.collect::<Option<_>>()?;
        let mut columns = Vec::new();
        for (numbers, distinct) in &unpacked {
            let distinct: Option<Vec<Bytes>> =
                if let Some(plain) = distinct { Some(room.list(&mut &plain[..], BLOCK_LEN)?) } else { None };
            columns.push((numbers.iter(), distinct));
        }
        let (mut args, mut digits) = (BlockArgs::default(), itoa::Buffer::new());
        for layout in unpack(self.of_slices)? {
            let (literals, own) = layouts.get(layout as usize)?;
            for (nth, Bytes(literal)) in literals.iter().enumerate() {
                args.text.extend_from_slice(literal);
                if let Some(&column) = own.get(nth) {
                    let (numbers, distinct) = columns.get_mut(column)?;
                    args.text.extend_from_slice(match (*numbers.next()?, distinct) {
                        (pick, Some(distinct)) => distinct.get(pick as usize)?.0,
                        (number, None) => digits.format(number).as_bytes(),
                    });
                }
                (args.text.len() <= MAX_LEN && nth <= own.len()).then_some(())?;
            }
            args.ends.push(args.text.len());
        }
        Some(args)
    }

    /// For each slice whether it passes, or nothing if none does. It reads only the columns that can tell.
    pub fn passing(&self, test: &dyn ValueTest) -> Option<Vec<bool>> {
        let (mut room, mut found) = (Room(MAX_LEN), FxHashMap::default());
        for (column, &(key, ref values)) in self.columns.iter().enumerate() {
            let own: Vec<bool> = match *values {
                _ if key.zip(test.key()).is_some_and(|(own, wanted)| own != wanted) => continue,
                Values::Integers(least, greatest, _) if key.is_none() || !test.may_pass(least..=greatest) => {
                    continue;
                }
                Values::Integers(.., differences) => summed(room.unpack(differences)?)
                    .into_iter()
                    .map(|value| test.passes_integer(value))
                    .collect(),
                Values::Texts(distinct, picks) => {
                    let distinct = room.decompress(distinct)?;
                    let distinct = room
                        .list(&mut &distinct[..], BLOCK_LEN)?
                        .into_iter()
                        .map(|Bytes(text)| passes(test, key, text));
                    let distinct = Vec::from_iter(distinct);
                    if !distinct.contains(&true) {
                        continue;
                    }
                    room.unpack(picks)?
                        .into_iter()
                        .map(|pick| distinct.get(pick as usize) == Some(&true))
                        .collect()
                }
            };
            found.extend(own.contains(&true).then_some((column, own)));
        }
        if found.is_empty() {
            return Some(Vec::new());
        }
        let (numbers, mut found): (FxHashMap<usize, usize>, Vec<_>) = found
            .into_iter()
            .enumerate()
            .map(|(nth, (column, own))| ((column, nth), own.into_iter()))
            .unzip();
        let layouts = room.decompress(self.layouts)?;
        let among_found =
            |(_, own): Layout| Vec::from_iter(own.iter().filter_map(|column| numbers.get(column).copied()));
        let layouts = Vec::from_iter(room.layouts(&layouts)?.into_iter().map(among_found));
        let of_slice = |layout: i64| {
            layouts.get(layout as usize)?.iter().try_fold(false, |any, &nth| Some(any | found[nth].next()?))
        };
        unpack(self.of_slices)?.into_iter().map(of_slice).collect()
    }
}
