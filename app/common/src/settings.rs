//! What the program remembers between runs, as RON in the user's configuration folder.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use tracescape_remote::Address;

use crate::theme::Look;

const RECENT_LEN: usize = 8;
const HISTORY_LEN: usize = 50;

/// A field may be added, with a default. None may change its meaning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub look: Look,
    pub open_in_3d: bool,
    /// Newest first. Each entry is the files that opened as one trace.
    pub recent: Vec<Vec<PathBuf>>,
    /// Corrections of roles, as `--role` takes them.
    pub roles: Vec<String>,
    /// In SQL, newest first.
    pub queries: Vec<String>,
}

impl Settings {
    pub fn path() -> Option<PathBuf> {
        tracescape_analysis::corrections::settings_path()
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let read = || match tracescape_core::text_file::read(path, u64::MAX) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => anyhow::Ok(ron::from_str(&text?)?),
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        let text = ron::ser::to_string_pretty(self, ron::ser::PrettyConfig::default())?;
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        }
        Ok(tracescape_core::write_whole(path, |out| out.write_all(text.as_bytes()))?)
    }

    pub fn remember_query(&mut self, sql: &str) {
        self.queries.retain(|known| known != sql);
        self.queries.insert(0, sql.to_owned());
        self.queries.truncate(HISTORY_LEN);
    }

    pub fn remember(&mut self, files: &[PathBuf]) {
        // RON has no form for a path that is not Unicode.
        let may_be_kept = |file: &PathBuf| file.to_str().is_some() && !Address::of(file).may_hold_secret();
        if !files.is_empty() && files.iter().all(may_be_kept) {
            self.recent.retain(|known| known != files);
            self.recent.insert(0, files.to_vec());
            self.recent.truncate(RECENT_LEN);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("../golden/settings-1.ron");

    #[test]
    fn a_signed_address_is_not_among_the_recent_files() {
        let mut settings = Settings::default();
        for url in ["https://a.org/t.json?token=1", "https://me:secret@a.org/t.json", "https://a.org/t.json"]
        {
            settings.remember(&[url.into()]);
        }
        assert_eq!(settings.recent, [[PathBuf::from("https://a.org/t.json")]]);
    }

    #[test]
    fn the_golden_settings_open_whole_however_an_editor_saved_them() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.ron");
        let expected = Settings {
            look: Look::new(true, true),
            open_in_3d: true,
            recent: vec![
                vec!["/traces/a.json".into(), "/traces/b \"2\".json".into()],
                vec!["/traces/größe.tscape".into()],
            ],
            roles: Vec::new(),
            queries: Vec::new(),
        };
        for text in [VERSION_1.to_owned(), format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"))] {
            std::fs::write(&path, text).unwrap();
            assert_eq!(Settings::load(&path).unwrap(), expected);
        }
        expected.save(&path).unwrap();
        assert_eq!(Settings::load(&path).unwrap(), expected);
        std::fs::write(&path, "(\nlook: 5)").unwrap();
        assert!(format!("{:#}", Settings::load(&path).unwrap_err()).contains("settings.ron: 2:"));
    }
}
