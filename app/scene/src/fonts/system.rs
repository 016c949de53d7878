//! Chooses among the installed fonts.

use std::collections::BTreeSet;

use egui::epaint::{self, TextOptions};
use egui::{Color32, FontData, FontDefinitions, FontFamily, FontId};
use fontdb::{Database, FaceInfo, ID, Source, Stretch, Style};

/// The same Han letter is written differently in these places. Noto names its faces after them.
const REGIONS: [(&str, &str); 4] = [("zh_TW", " TC"), ("zh_HK", " HK"), ("zh", " SC"), ("ko", " KR")];

pub(super) struct Fonts {
    database: Database,
    /// One face of each file, the plainest first.
    faces: Vec<ID>,
    /// The letters of the fonts that have been chosen.
    covered: BTreeSet<char>,
}

impl Default for Fonts {
    fn default() -> Self {
        let mut database = Database::new();
        database.load_system_fonts();
        let locale = std::env::var("LANG").unwrap_or_default();
        let region = REGIONS.iter().find(|(own, _)| locale.starts_with(own)).map_or(" JP", |known| known.1);
        let mut faces: Vec<&FaceInfo> = database.faces().collect();
        faces.sort_by_cached_key(|face| {
            let family = face.families.first().map_or("", |(name, _)| name);
            let oddness =
                (face.style != Style::Normal, face.weight.0.abs_diff(400), face.stretch != Stretch::Normal);
            let kind = (!family.contains("Sans"), family.contains("Mono"), !family.ends_with(region));
            (oddness, kind, face.post_script_name.clone())
        });
        let mut files = BTreeSet::new();
        faces.retain(|face| matches!(&face.source, Source::File(path) if files.insert(path.clone())));
        Self { faces: faces.iter().map(|face| face.id).collect(), database, covered: BTreeSet::new() }
    }
}

impl Fonts {
    /// Further fonts for these letters. Leaves the letters that none has.
    pub fn cover(&mut self, wanted: &mut BTreeSet<char>) -> Vec<FontData> {
        let mut chosen = Vec::new();
        for &face in &self.faces {
            wanted.retain(|letter| !self.covered.contains(letter));
            if wanted.is_empty() {
                break;
            }
            let try_face = |bytes: &[u8], index: u32| {
                let letters = offer(FontData { index, ..FontData::from_owned(bytes.to_vec()) }, wanted)?;
                // Every context would copy bytes that are not static.
                Some((FontData { index, ..FontData::from_static(bytes.to_vec().leak()) }, letters))
            };
            if let Some((font, letters)) = self.database.with_face_data(face, try_face).flatten() {
                chosen.push(font);
                self.covered.extend(letters);
            }
        }
        wanted.retain(|letter| !self.covered.contains(letter));
        chosen
    }
}

/// All its letters, if it can draw one that is wanted. A font of bitmaps lists letters and draws none.
fn offer(font: FontData, wanted: &BTreeSet<char>) -> Option<BTreeSet<char>> {
    let mut alone = FontDefinitions::empty();
    alone.font_data.insert(String::new(), font.into());
    alone.families.insert(FontFamily::Proportional, vec![String::new()]);
    let mut fonts = load(alone);
    let letters = letters(&mut fonts);
    let mut view = fonts.with_pixels_per_point(1.0);
    let has_ink = |letter: &char| {
        view.layout_no_wrap(letter.to_string(), FontId::proportional(12.0), Color32::WHITE).num_vertices > 0
    };
    letters.intersection(wanted).any(has_ink).then_some(letters)
}

pub(super) fn load(definitions: FontDefinitions) -> epaint::Fonts {
    epaint::Fonts::new(TextOptions { font_hinting: false, ..Default::default() }, definitions)
}

pub(super) fn letters(fonts: &mut epaint::Fonts) -> BTreeSet<char> {
    fonts.fonts.font(&FontFamily::Proportional).characters().keys().copied().collect()
}
