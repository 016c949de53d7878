//! An event's debug annotations, as the JSON object of its arguments.

use bytes::Bytes;
use prost::Message;
use serde::Serialize;
use serde_json::Value;

use super::MAX_PACKET_LEN;
use super::messages::{Annotation, Nested, Site, TrackEvent};
use super::sequence::{Sequence, Texts};
use crate::import::lines::name as name_of;

const MAX_NESTING: usize = 64;

pub(super) fn site_json(site: &Site) -> String {
    let texts = [("file", &site.file), ("function", &site.function)];
    let texts = texts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(key, text)| (key, Value::from(name_of(text))));
    let members = texts.chain((site.line > 0).then(|| ("line", site.line.into())));
    Value::from_iter(members).to_string()
}

/// Each method gives None on damage or past a limit, and leaves the text unfinished.
pub(super) struct Json<'a> {
    text: &'a mut Vec<u8>,
    sequence: &'a Sequence,
    nesting: usize,
}

impl<'a> Json<'a> {
    /// Leaves `text` empty if the event has no arguments.
    pub fn write(text: &'a mut Vec<u8>, event: &TrackEvent, sequence: &'a Sequence) -> Option<()> {
        text.clear();
        let poster = event.task.as_ref().and_then(|task| sequence.sites.get(&task.posted_from));
        if event.annotations.is_empty() && poster.is_none() && event.log.is_none() {
            return Some(());
        }
        Self { text, sequence, nesting: 0 }.enclose(*b"{}", |json| {
            event.annotations.iter().try_for_each(|member| json.member(member))?;
            if let Some(Site { function, file, line, .. }) = poster {
                json.key(b"posted_from")?;
                json.put(format!("{} {}:{line}", name_of(function), name_of(file)).trim())?;
            }
            if let Some(log) = &event.log {
                json.key(b"message")?;
                json.interned(&sequence.log_bodies, log.body)?;
            }
            Some(())
        })
    }

    /// Parts what follows from the value before it.
    fn part(&mut self) {
        if !matches!(self.text.last(), None | Some(b'{' | b'[' | b':')) {
            self.text.push(b',');
        }
    }

    fn put(&mut self, value: impl Serialize) -> Option<()> {
        self.part();
        serde_json::to_writer(&mut *self.text, &value).ok().filter(|()| self.text.len() <= MAX_PACKET_LEN)
    }

    fn string(&mut self, text: &[u8]) -> Option<()> {
        self.put(String::from_utf8_lossy(text))
    }

    fn interned(&mut self, texts: &Texts, id: u64) -> Option<()> {
        match texts.get(&id) {
            Some(text) => self.string(text),
            None => self.put(format!("#{id}")),
        }
    }

    /// JSON has no infinity.
    fn real(&mut self, number: f64) -> Option<()> {
        if number.is_finite() { self.put(number) } else { self.put(number.to_string()) }
    }

    fn key(&mut self, key: &[u8]) -> Option<()> {
        self.string(key).map(|()| self.text.push(b':'))
    }

    fn enclose(
        &mut self,
        [opening, closing]: [u8; 2],
        inside: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.nesting = Some(self.nesting + 1).filter(|&nesting| nesting <= MAX_NESTING)?;
        self.part();
        self.text.push(opening);
        inside(self)?;
        self.text.push(closing);
        self.nesting -= 1;
        Some(())
    }

    fn member(&mut self, bytes: &Bytes) -> Option<()> {
        let annotation = Annotation::decode(bytes.clone()).ok()?;
        match annotation.key_id {
            Some(id) => self.interned(&self.sequence.keys, id).map(|()| self.text.push(b':'))?,
            None => self.key(&annotation.key)?,
        }
        self.value(annotation)
    }

    fn value(&mut self, annotation: Annotation) -> Option<()> {
        match annotation {
            Annotation { truth: Some(truth), .. } => self.put(truth),
            Annotation { unsigned: Some(number), .. } => self.put(number),
            Annotation { signed: Some(number), .. } => self.put(number),
            Annotation { real: Some(number), .. } => self.real(number),
            Annotation { text: Some(text), .. } => self.string(&text),
            Annotation { text_id: Some(id), .. } => self.interned(&self.sequence.values, id),
            Annotation { pointer: Some(address), .. } => self.put(format!("{address:#x}")),
            Annotation { nested: Some(value), .. } => self.nested(&value),
            Annotation { json: Some(text), .. }
                if serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_ok() =>
            {
                self.part();
                self.text.extend(String::from_utf8_lossy(text.trim_ascii()).as_bytes());
                Some(())
            }
            Annotation { json: Some(text), .. } => self.string(&text),
            Annotation { message: Some(bytes), .. } => {
                self.put(format!("a message of {} bytes", bytes.len()))
            }
            Annotation { items, .. } if !items.is_empty() => self.enclose(*b"[]", |json| {
                items.into_iter().try_for_each(|item| json.value(Annotation::decode(item).ok()?))
            }),
            Annotation { members, .. } => {
                self.enclose(*b"{}", |json| members.iter().try_for_each(|member| json.member(member)))
            }
        }
    }

    fn nested(&mut self, bytes: &Bytes) -> Option<()> {
        match Nested::decode(bytes.clone()).ok()? {
            Nested { truth: Some(truth), .. } => self.put(truth),
            Nested { signed: Some(number), .. } => self.put(number),
            Nested { real: Some(number), .. } => self.real(number),
            Nested { text: Some(text), .. } => self.string(&text),
            Nested { kind: 2, items, .. } => {
                self.enclose(*b"[]", |json| items.iter().try_for_each(|item| json.nested(item)))
            }
            Nested { keys, members, .. } => self.enclose(*b"{}", |json| {
                keys.iter()
                    .zip(&members)
                    .try_for_each(|(key, member)| json.key(key).and_then(|()| json.nested(member)))
            }),
        }
    }
}
