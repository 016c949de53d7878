//! The anchor file, and the other files that it stands for.

use std::fs::{self, File};
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::records::{Fields, Framing};

const MAGIC: &[u8] = b"OTF2\0";
const CHUNK_LENS: RangeInclusive<u64> = 256 << 10..=16 << 20;
const PLAIN_FILES: u8 = 1;
const UNCOMPRESSED: u8 = 1;
/// What Score-P leaves beside an anchor file.
const SCORE_P_FILES: [&str; 4] = ["scorep.cfg", "scorep.filter", "MANIFEST.md", "profile.cubex"];

pub struct Archive {
    anchor: PathBuf,
    pub events: Framing,
    pub definitions: Framing,
}

impl Archive {
    pub fn new(anchor: &Path, head: &[u8]) -> Result<Self, String> {
        let fields = || {
            let mut fields = Fields::of_chunk(head)?;
            // Then come the versions of the anchor, the format and the library. Later ones only add.
            fields.take(MAGIC.len() + 5)?;
            Some(([fields.full()?, fields.full()?], [fields.byte()?, fields.byte()?]))
        };
        let (chunk_lens, storage) =
            fields().ok_or_else(|| format!("the OTF2 anchor is cut off at byte {}", head.len()))?;
        if let Some(len) = chunk_lens.iter().find(|len| !CHUNK_LENS.contains(len)) {
            return Err(format!("the OTF2 anchor is damaged: no archive has chunks of {len} bytes"));
        }
        if storage != [PLAIN_FILES, UNCOMPRESSED] {
            return Err(
                "the OTF2 archive is compressed or in SION files, and only plain ones are read".into()
            );
        }
        Ok(Self {
            anchor: anchor.to_owned(),
            events: Framing { chunk_len: chunk_lens[0], holds_events: true },
            definitions: Framing { chunk_len: chunk_lens[1], holds_events: false },
        })
    }

    pub fn global_definitions(&self) -> PathBuf {
        self.anchor.with_extension("def")
    }

    pub fn file_of(&self, location: u64, extension: &str) -> PathBuf {
        self.anchor.with_extension("").join(format!("{location}.{extension}"))
    }
}

pub fn recognises(head: &[u8]) -> bool {
    Fields::of_chunk(head).is_some() && head[2..].starts_with(MAGIC)
}

fn is_anchor(path: &Path) -> bool {
    let mut head = [0; 2 + MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && recognises(&head)
}

/// The files that are read along with `path`, if it is an anchor.
pub fn parts_of(path: &Path) -> Vec<PathBuf> {
    if !is_anchor(path) {
        return Vec::new();
    }
    let local = fs::read_dir(path.with_extension("")).into_iter().flatten().flatten();
    let mut parts: Vec<_> = local.map(|entry| entry.path()).chain([path.with_extension("def")]).collect();
    parts.retain(|part| part.is_file());
    parts.sort();
    parts
}

/// Of a folder's files, lets each archive's anchor stand for the rest of it.
pub fn keep_anchors(folder: &Path, files: &mut Vec<PathBuf>) {
    if files.iter().any(|file| file.extension().is_some_and(|extension| extension == "evt")) {
        let anchor = dunce::canonicalize(folder).map(|folder| folder.with_added_extension("otf2"));
        if let Some(anchor) = anchor.ok().filter(|anchor| is_anchor(anchor)) {
            return *files = vec![anchor];
        }
    }
    let definitions: Vec<_> =
        files.iter().filter(|file| is_anchor(file)).map(|anchor| anchor.with_extension("def")).collect();
    if !definitions.is_empty() {
        files.retain(|file| {
            !definitions.contains(file) && !SCORE_P_FILES.iter().any(|name| file.ends_with(name))
        });
    }
}
