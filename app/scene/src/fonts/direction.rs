//! Right-to-left text. egui shapes each such word, joined and turned round, but lays the words out
//! from the left. This moves its glyphs to where Unicode's bidirectional algorithm has them.

use std::sync::Arc;

use egui::Galley;
use egui::epaint::text::Glyph;
use unicode_bidi::ParagraphBidiInfo;

const MIRRORED: &str = "()[]{}<>«»";

/// Hebrew, Arabic and their neighbours, with their own digits and punctuation.
fn is_turned(letter: char) -> bool {
    matches!(letter, '\u{0590}'..='\u{08FF}' | '\u{FB1D}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

pub(super) fn has_right_to_left(text: &str) -> bool {
    text.chars().any(is_turned)
}

/// For each cluster as egui has them, from the left: its position there, and whether it reads leftwards.
fn visual_order(letters: &[char]) -> Vec<(usize, bool)> {
    let mut as_written: Vec<usize> = (0..letters.len()).collect();
    as_written.chunk_by_mut(|&a, &b| is_turned(letters[a]) && is_turned(letters[b])).for_each(<[_]>::reverse);
    let text: String = as_written.iter().map(|&position| letters[position]).collect();
    let levels = ParagraphBidiInfo::new(&text, None).reordered_levels_per_char(0..text.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    order.into_iter().map(|nth| (as_written[nth], levels[nth].is_rtl())).collect()
}

pub(super) fn reorder(galley: &mut Galley) {
    let scale = galley.pixels_per_point;
    for placed in &mut galley.rows {
        let row = Arc::make_mut(&mut placed.row);
        // egui pads a word with empty glyphs. A mark has the letter of its base.
        let is_real = |glyph: &&Glyph| glyph.advance_width != 0.0 || !glyph.uv_rect.is_nothing();
        let glyphs: Vec<&Glyph> = row.glyphs.iter().filter(is_real).collect();
        let clusters: Vec<&[&Glyph]> = glyphs.chunk_by(|a, b| a.chr == b.chr).collect();
        let letters: Vec<char> = clusters.iter().map(|cluster| cluster[0].chr).collect();
        if !letters.iter().copied().any(is_turned) {
            continue;
        }
        let width =
            |cluster: &[&Glyph]| cluster.iter().map(|glyph| f64::from(glyph.advance_width)).sum::<f64>();
        let lefts: Vec<f64> = (clusters.iter())
            .scan(0.0, |pen: &mut f64, cluster| Some(std::mem::replace(pen, *pen + width(cluster))))
            .collect();
        let mut pen = 0.0;
        for (position, reads_leftwards) in visual_order(&letters) {
            let shift = ((pen - lefts[position]) as f32 * scale).round() / scale;
            pen += width(clusters[position]);
            for glyph in clusters[position].iter().filter(|glyph| !glyph.uv_rect.is_nothing()) {
                let corners = row.visuals.mesh.vertices.get_mut(glyph.first_vertex as usize..);
                let Some(corners) = corners.and_then(<[_]>::first_chunk_mut::<4>) else { continue };
                let mirror = reads_leftwards && MIRRORED.contains(glyph.chr);
                let across = corners[0].uv.x + corners[1].uv.x;
                for corner in corners {
                    corner.pos.x += shift;
                    corner.uv.x = if mirror { across - corner.uv.x } else { corner.uv.x };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_numbers_stand_where_their_readers_expect_them() {
        // Capitals stand for Hebrew letters. Each text is as egui has it, and as it should be seen.
        for (shaped, seen) in [
            ("BA DC", "DC BA"),
            ("read BA DC now", "read DC BA now"),
            ("BA 12 DC", "DC 12 BA"),
            ("BA gpu 0", "gpu 0 BA"),
            ("BA…", "…BA"),
        ] {
            let hebrew = |text: &str| -> Vec<char> {
                let swap = |letter: char| "ABCD".find(letter).and_then(|nth| "אבגד".chars().nth(nth));
                text.chars().map(|letter| swap(letter).unwrap_or(letter)).collect()
            };
            let letters = hebrew(shaped);
            let ordered: Vec<char> = visual_order(&letters).iter().map(|&(nth, _)| letters[nth]).collect();
            assert_eq!(ordered, hebrew(seen), "{shaped}");
        }
    }
}
