//! The embedded fonts, and the system's for the letters that they lack.
//!
//! Nothing is looked for until such a letter is drawn. What is found then serves every context.

mod direction;
mod system;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use egui::epaint::ClippedShape;
use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, Context, FontData, FontDefinitions, FontFamily, FontId, Galley, Shape};
use unicode_bidi::{BidiClass, bidi_class};
use unicode_width::UnicodeWidthChar;

use direction::has_right_to_left;

const MEDIUM: &str = "medium";

pub fn regular(size: f32) -> FontId {
    FontId::proportional(size)
}

pub fn medium(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(MEDIUM.into()))
}

#[derive(Default)]
struct Fallbacks {
    fonts: Vec<Arc<FontData>>,
    /// Every letter that was drawn, and is in no embedded font.
    met: BTreeSet<char>,
    /// Those of them that have yet to be looked for.
    wanted: BTreeSet<char>,
    /// The packages that the user has been told of.
    advised: Vec<&'static str>,
    advice: Vec<String>,
}

static FALLBACKS: LazyLock<Mutex<Fallbacks>> = LazyLock::new(Mutex::default);

static EMBEDDED_LETTERS: LazyLock<BTreeSet<char>> =
    LazyLock::new(|| system::letters(&mut system::load(definitions(&[]))));

fn fallbacks() -> MutexGuard<'static, Fallbacks> {
    FALLBACKS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn definitions(found: &[Arc<FontData>]) -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let [proportional, monospace] =
        [FontFamily::Proportional, FontFamily::Monospace].map(|family| fonts.families[&family].clone());
    let mut add = |name: String, data: Arc<FontData>| {
        fonts.font_data.insert(name.clone(), data);
        vec![name]
    };
    let regular = add("regular".to_owned(), FontData::from_static(tracescape_assets::REGULAR_FONT).into());
    let medium = add(MEDIUM.to_owned(), FontData::from_static(tracescape_assets::MEDIUM_FONT).into());
    let found: Vec<String> =
        found.iter().enumerate().flat_map(|(nth, font)| add(format!("system {nth}"), font.clone())).collect();
    let families = [
        (FontFamily::Proportional, [&regular[..], &proportional, &monospace, &found]),
        (FontFamily::Name(MEDIUM.into()), [&medium, &proportional, &monospace, &found]),
        (FontFamily::Monospace, [&monospace, &regular, &proportional, &found]),
    ];
    fonts.families = families.map(|(family, faces)| (family, faces.concat())).into();
    fonts
}

/// Keeps a context's fonts current, and [finishes](finish) what its widgets draw.
#[derive(Default)]
pub struct Lettering {
    edition: Option<usize>,
}

impl egui::Plugin for Lettering {
    fn debug_name(&self) -> &'static str {
        "lettering"
    }

    fn input_hook(&mut self, context: &Context, _: &mut egui::RawInput) {
        let found = &fallbacks().fonts;
        if self.edition.replace(found.len()) != Some(found.len()) {
            context.set_fonts(definitions(found));
        }
    }

    fn output_hook(&mut self, _: &Context, output: &mut egui::FullOutput) {
        finish(&mut output.shapes);
    }
}

/// One line, cut short with an ellipsis if it is wider than `width`.
pub fn line(context: &Context, text: String, font: FontId, colour: Color32, width: f32) -> Arc<Galley> {
    let lay_out = |text: String| {
        let mut job = LayoutJob::simple_singleline(text, font.clone(), colour);
        job.wrap = TextWrapping::truncate_at_width(width);
        context.fonts_mut(|fonts| fonts.layout_job(job))
    };
    let line = lay_out(text);
    if !line.elided || !has_right_to_left(line.text()) {
        return line;
    }
    // egui cuts a word on its right, which is where such a word begins.
    let cut_at = |end: usize| lay_out(format!("{}…", &line.text()[..end]));
    let ends: Vec<usize> = line.text().char_indices().map(|(end, _)| end).collect();
    cut_at(ends[ends.partition_point(|&end| !cut_at(end).elided).saturating_sub(1)])
}

/// Notes the letters that lack a font, and puts right-to-left text in its order.
pub fn finish(shapes: &mut [ClippedShape]) {
    fn visit(shape: &mut Shape) {
        match shape {
            Shape::Vec(shapes) => shapes.iter_mut().for_each(visit),
            Shape::Text(text) if !text.galley.text().is_ascii() => {
                note(text.galley.text());
                if has_right_to_left(text.galley.text()) {
                    direction::reorder(Arc::make_mut(&mut text.galley));
                }
            }
            _ => {}
        }
    }
    shapes.iter_mut().for_each(|clipped| visit(&mut clipped.shape));
}

fn note(text: &str) {
    let is_lacking = |letter: &char| !letter.is_ascii() && !EMBEDDED_LETTERS.contains(letter);
    for letter in text.chars().filter(is_lacking).filter(|&letter| needs_glyph(letter)) {
        let mut fallbacks = fallbacks();
        if fallbacks.met.insert(letter) {
            fallbacks.wanted.insert(letter);
        }
    }
}

/// Not spaces, controls, marks of direction, selectors of variants, or the stand-in for a bad byte.
fn needs_glyph(letter: char) -> bool {
    !(letter.is_whitespace()
        || bidi_class(letter) == BidiClass::BN
        || matches!(letter, '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
        || matches!(letter, '\u{FE00}'..='\u{FE0F}' | '\u{FFFD}' | '\u{E0000}'..))
}

/// Changes whenever a font is added.
pub fn edition() -> usize {
    fallbacks().fonts.len()
}

pub fn has_wanted_letters() -> bool {
    !fallbacks().wanted.is_empty()
}

/// Looks for the wanted letters. It may read every font of the system.
pub fn search() {
    static SYSTEM: LazyLock<Mutex<system::Fonts>> = LazyLock::new(Mutex::default);
    if !has_wanted_letters() {
        return;
    }
    let mut system = SYSTEM.lock().unwrap_or_else(PoisonError::into_inner);
    let mut letters = std::mem::take(&mut fallbacks().wanted);
    let found = system.cover(&mut letters);
    let mut fallbacks = fallbacks();
    fallbacks.fonts.extend(found.into_iter().map(Arc::new));
    for letter in letters {
        let package = package_for(letter);
        if !fallbacks.advised.contains(&package) {
            fallbacks.advised.push(package);
            fallbacks.advice.push(format!(
                "No installed font has U+{:04X}, so it is drawn as a box. \
                 On Debian and Ubuntu, try: apt install {package}",
                u32::from(letter)
            ));
        }
    }
}

/// On letters that no font has. Each package is named only once.
pub fn take_advice() -> Vec<String> {
    std::mem::take(&mut fallbacks().advice)
}

fn package_for(letter: char) -> &'static str {
    match letter {
        // Noto's emoji are bitmaps, which egui cannot draw.
        '\u{1F000}'..='\u{1FAFF}' => "fonts-symbola",
        _ if letter.width() == Some(2) => "fonts-noto-cjk",
        _ => "fonts-noto-core",
    }
}
