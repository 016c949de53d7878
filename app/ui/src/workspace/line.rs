//! A view as one line for a shell. Its files can be read and changed. The rest is a workspace, deflated and in base64,
//! so that no shell or chat takes any of it for something else.

use std::io::Read;

use anyhow::Context;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use clap::ValueEnum;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::corrections::Corrections;
use tracescape_common::origin::Origin;
use tracescape_core::text;
use tracescape_formats::TimeUnit;

use super::{LARGEST_FILE, Workspace};

impl Workspace {
    /// With the options that its trace was read with.
    pub fn line(&self, corrections: &Corrections, unit: Option<TimeUnit>) -> anyhow::Result<String> {
        let mut words = vec!["tracescape".to_owned()];
        words.extend(self.files.iter().map(|file| file.display().to_string()));
        let demo = self.demo.to_possible_value().filter(|_| self.files.is_empty());
        words.extend(demo.map(|demo| format!("--demo={}", demo.get_name())));
        let mut add = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
        self.compared_with.iter().for_each(|file| add("--compare", file.display().to_string()));
        unit.into_iter().for_each(|unit| add("--time-unit", unit.to_string()));
        corrections.roles.iter().for_each(|rule| add("--role", rule.text.clone()));
        if corrections.clocks == ClockMode::Recorded {
            add("--clocks", "recorded".to_owned());
        }
        let bare =
            Self { bookmarks: Vec::new(), panels: None, ..self.clone().onto(&Origin::Demo(self.demo)) };
        let mut packed = Vec::new();
        ZlibEncoder::new(ron::to_string(&bare)?.as_bytes(), flate2::Compression::best())
            .read_to_end(&mut packed)?;
        add("--show", BASE64_URL_SAFE_NO_PAD.encode(packed));
        Ok(text::escaped(&shell_words::join(words)).into_owned())
    }

    /// From what follows `--show`.
    pub fn shown(word: &str) -> anyhow::Result<Self> {
        let unpack = || {
            let (packed, mut text) = (BASE64_URL_SAFE_NO_PAD.decode(word.trim()).ok()?, String::new());
            ZlibDecoder::new(&packed[..]).take(LARGEST_FILE).read_to_string(&mut text).ok()?;
            Some(text)
        };
        Self::parse(&unpack().context("it is cut off or changed. Paste all of what \"Copy this view\" gave")?)
    }

    /// The same view onto that trace. It names no other file, so a pasted word opens none.
    pub fn onto(self, origin: &Origin) -> Self {
        let demo = if let Origin::Demo(demo) = origin { *demo } else { self.demo };
        Self { files: origin.files().to_vec(), demo, compared_with: Vec::new(), views: Vec::new(), ..self }
    }
}
