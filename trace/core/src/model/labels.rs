use std::hash::BuildHasher;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Role;
use crate::numbering::Numbering;

/// What events of one kind share: a name, a category, and arguments such as a source place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub struct LabelId(pub(crate) u32);

impl LabelId {
    /// Its position in [`Trace::labels`](crate::Trace::labels).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The numbers of its texts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Label {
    name: u32,
    category: u32,
    args: u32,
    /// What the format declares, where name and category do not tell it.
    role: Option<Role>,
}

#[derive(Clone, Debug)]
struct Text {
    end: usize,
    /// The first label with this text for its name.
    first_label: Option<LabelId>,
}

/// Every event may have a name of its own, so the texts lie end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    buffer: String,
    texts: Vec<Text>,
    text_numbers: Numbering,
    labels: Vec<Label>,
    /// Those that are not the first of their name.
    later_labels: FxHashMap<Label, LabelId>,
}

impl Labels {
    pub fn intern(&mut self, name: &str, category: &str, args: &str, role: Option<Role>) -> LabelId {
        let [name, category, args] = [name, category, args].map(|text| self.number(text));
        let (label, new) = (Label { name, category, args, role }, LabelId(self.labels.len() as u32));
        let id = match *self.texts[name as usize].first_label.get_or_insert(new) {
            first if first == new || self.labels[first.index()] == label => first,
            _ => *self.later_labels.entry(label).or_insert(new),
        };
        if id == new {
            self.labels.push(label);
        }
        id
    }

    fn number(&mut self, text: &str) -> u32 {
        let hash = FxBuildHasher.hash_one(text);
        // Most labels have an empty text, and `memcmp` is slow on the dangling pointer of one.
        let is_it = |own: &str| if text.is_empty() { own.is_empty() } else { own == text };
        let known = self.text_numbers.find(hash, |number| is_it(self.text(number as u32)));
        known.unwrap_or_else(|| {
            self.buffer.push_str(text);
            self.texts.push(Text { end: self.buffer.len(), first_label: None });
            self.text_numbers.add(hash)
        }) as u32
    }

    #[inline]
    fn text(&self, number: u32) -> &str {
        let start = number.checked_sub(1).map_or(0, |before| self.texts[before as usize].end);
        &self.buffer[start..self.texts[number as usize].end]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// The bytes of all distinct texts.
    pub fn text_len(&self) -> usize {
        self.buffer.len()
    }

    #[inline]
    pub fn name(&self, id: LabelId) -> &str {
        self.text(self.labels[id.index()].name)
    }

    #[inline]
    pub fn category(&self, id: LabelId) -> &str {
        self.text(self.labels[id.index()].category)
    }

    /// The text of a JSON object, or nothing.
    #[inline]
    pub fn args(&self, id: LabelId) -> &[u8] {
        self.text(self.labels[id.index()].args).as_bytes()
    }

    pub fn declared_role(&self, id: LabelId) -> Option<Role> {
        self.labels[id.index()].role
    }

    #[inline]
    pub fn namesake(&self, id: LabelId) -> LabelId {
        self.texts[self.labels[id.index()].name as usize].first_label.unwrap_or(id)
    }
}
