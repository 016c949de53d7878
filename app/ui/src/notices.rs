//! Errors and warnings that wait to be read.

use tracescape_common::origin::Origin;
use tracescape_core::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub title: &'static str,
    pub text: String,
    /// What would open if the unit of its times were given.
    pub needs_unit: Option<Origin>,
    /// It only says that something is done.
    pub is_receipt: bool,
}

#[derive(Default)]
pub struct Notices {
    pub shown: Vec<Notice>,
    /// One has come since the window last looked.
    pub has_news: bool,
}

const MAX_NOTICES: usize = 4;

impl Notices {
    pub fn post(&mut self, title: &'static str, text: &str) {
        self.post_for(None, title, text);
    }

    /// `origin` is what could not be opened.
    pub fn post_for(&mut self, origin: Option<Origin>, title: &'static str, text: &str) {
        let needs_unit = origin.filter(|_| text.contains("--time-unit"));
        let notice = Notice { title, text: text::printable(text), needs_unit, is_receipt: false };
        tracescape_common::tell(title, text);
        self.add(notice);
    }

    pub fn confirm(&mut self, title: &'static str, text: &str) {
        self.add(Notice { title, text: text.to_owned(), needs_unit: None, is_receipt: true });
    }

    fn add(&mut self, notice: Notice) {
        self.shown.retain(|known| *known != notice);
        self.shown.insert(0, notice);
        self.shown.truncate(MAX_NOTICES);
        self.has_news = true;
    }
}
