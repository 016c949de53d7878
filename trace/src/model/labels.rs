use std::sync::Arc;

use rustc_hash::FxHashMap;

/// What events of one kind share: a name, a category, and arguments such as a source place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelId(pub(crate) u32);

impl LabelId {
    /// Its position in [`Trace::labels`](crate::Trace::labels).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
struct Label {
    name: u32,
    category: u32,
    args: u32,
    namesake: LabelId,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    texts: Vec<Arc<str>>,
    text_ids: FxHashMap<Arc<str>, u32>,
    labels: Vec<Label>,
    label_ids: FxHashMap<[u32; 3], LabelId>,
    first_of_name: FxHashMap<u32, LabelId>,
}

impl Labels {
    pub fn intern(&mut self, name: &str, category: &str, args: &str) -> LabelId {
        let [name, category, args] = [name, category, args].map(|text| self.text(text));
        *self.label_ids.entry([name, category, args]).or_insert_with(|| {
            let id = LabelId(self.labels.len() as u32);
            let namesake = *self.first_of_name.entry(name).or_insert(id);
            self.labels.push(Label { name, category, args, namesake });
            id
        })
    }

    fn text(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.text_ids.get(text) {
            return id;
        }
        let (id, text) = (self.texts.len() as u32, Arc::<str>::from(text));
        self.texts.push(text.clone());
        self.text_ids.insert(text, id);
        id
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn name(&self, id: LabelId) -> &str {
        &self.texts[self.labels[id.index()].name as usize]
    }

    pub fn category(&self, id: LabelId) -> &str {
        &self.texts[self.labels[id.index()].category as usize]
    }

    /// The text of a JSON object, or nothing.
    pub fn args(&self, id: LabelId) -> &[u8] {
        self.texts[self.labels[id.index()].args as usize].as_bytes()
    }

    pub fn namesake(&self, id: LabelId) -> LabelId {
        self.labels[id.index()].namesake
    }
}
