//! Pictures for files: one still, or a tour or playback as an animated PNG.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use tracescape_analysis::dataflow::Finding;
use tracescape_common::theme::Look;
use tracescape_core::{Progress, paging};
use tracescape_shaders::Gpu;

use crate::document::Document;
use crate::painter::{Painted, Quality, ScenePainter};
use crate::projection::Room;
use crate::styled::Styled;
use crate::view::{Sight, View, ViewAction};

const FRAMES_A_SECOND: u16 = 15;
/// A playback ends with the time in view, and this bounds any other film.
const LONGEST_SECONDS: u16 = 120;
/// At its start and its end.
const PAUSE: u16 = 2 * FRAMES_A_SECOND;

const ILLUSTRATION: Room = Room { pixels: [1600, 900], pixels_per_point: 1.5 };

/// A PNG, with how many frames it stays for.
type Frame = (Vec<u8>, u16);

#[derive(Clone, Debug, PartialEq)]
pub enum Film {
    Still,
    /// Of the time in view.
    Playback,
    Tour(Arc<[Sight]>),
}

/// All that a painter needs.
pub struct Scene {
    pub document: Document,
    pub styled: Styled,
    pub view: View,
}

impl Scene {
    pub fn paint(
        &mut self,
        painter: &mut ScenePainter,
        quality: Quality,
    ) -> Result<Painted, tracescape_shaders::GpuError> {
        painter.paint(&self.document, &mut self.styled, &mut self.view.edit(), quality)
    }

    /// Gives the last picture's account of itself.
    pub fn save(
        &mut self,
        adapter: (&Gpu, u64),
        film: Film,
        path: &Path,
        progress: &Progress,
    ) -> anyhow::Result<Painted> {
        let (frames, painted) = self.draw(adapter, film, progress)?;
        tracescape_core::write_whole(path, |out| write_png(out, self.view.rig.screen().pixels, &frames))?;
        Ok(painted)
    }

    fn draw(
        &mut self,
        (gpu, memory): (&Gpu, u64),
        film: Film,
        progress: &Progress,
    ) -> anyhow::Result<(Vec<Frame>, Painted)> {
        let (mut painter, size) = (ScenePainter::new(gpu, memory), self.view.rig.screen().pixels);
        let (mut frames, mut last): (Vec<Frame>, Vec<u8>) = Default::default();
        let mut painted = self.paint(&mut painter, Quality::STILL)?;
        let expected = match &film {
            Film::Still => 1,
            Film::Playback => self.view.edit().play_view(),
            Film::Tour(sights) => self.view.edit().play_tour(sights.clone()),
        };
        progress.begin("Drawing", expected * u64::from(FRAMES_A_SECOND));
        for nth in 0..FRAMES_A_SECOND * LONGEST_SECONDS {
            progress.advance(1)?;
            if nth > 0 {
                self.view.edit().advance(f64::from(FRAMES_A_SECOND).recip());
                painted = self.paint(&mut painter, Quality::FILM)?;
            }
            let rgba = gpu.read_texture(painter.picture()).context("reading the picture back")?;
            match frames.last_mut().filter(|_| rgba == last) {
                Some((_, stays)) => *stays += 1,
                None => frames.push((compressed(&rgba, &last, size)?, 1)),
            }
            last = rgba;
            if film == Film::Still || self.view.read().is_still() {
                break;
            }
        }
        paging::check(&self.document.trace)?;
        Ok((frames, painted))
    }
}

/// PNG files for a page: of the whole run, and then of each finding.
pub fn illustrate(
    adapter: (&Gpu, u64),
    document: &Document,
    look: Look,
    findings: &[Finding],
    progress: &Progress,
) -> anyhow::Result<Vec<Vec<u8>>> {
    let (Document { trace, overview, .. }, look) = (document, document.look(look));
    let fresh = || View::new(trace.clone(), look, ILLUSTRATION);
    let mut scene = Scene {
        document: document.clone(),
        styled: Styled::new(adapter.0, trace, look, progress)?,
        view: fresh(),
    };
    let draw = |finding: Option<&Finding>| {
        scene.view = fresh();
        let mut view = scene.view.edit();
        view.hide_summaries();
        view.rig.frame_work();
        match finding {
            Some(finding) => view.show_at_end(Sight::of(finding, trace, overview)),
            None if overview.is_crowd => view.apply(ViewAction::SwitchView),
            None => {}
        }
        view.arrive();
        let mut png = Vec::new();
        write_png(&mut png, ILLUSTRATION.pixels, &scene.draw(adapter, Film::Still, progress)?.0)?;
        Ok(png)
    };
    [None].into_iter().chain(findings.iter().map(Some)).map(draw).collect()
}

/// After the first frame, a pixel that has not changed is clear, which takes next to no room.
fn compressed(rgba: &[u8], before: &[u8], [width, height]: [u32; 2]) -> anyhow::Result<Vec<u8>> {
    let mut pixels = rgba.to_vec();
    for (pixel, old) in pixels.as_chunks_mut::<4>().0.iter_mut().zip(before.as_chunks::<4>().0) {
        *pixel = if pixel == old { [0; 4] } else { *pixel };
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}

/// The frames wait compressed, since their number comes first in the file.
fn write_png(out: &mut dyn Write, [width, height]: [u32; 2], frames: &[Frame]) -> io::Result<()> {
    let is_animated = frames.len() > 1;
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(if is_animated { png::ColorType::Rgba } else { png::ColorType::Rgb });
    if is_animated {
        encoder.set_animated(frames.len() as u32, 0)?;
        encoder.set_blend_op(png::BlendOp::Over)?;
    }
    let (mut writer, mut pixels) = (encoder.write_header()?, vec![0; 4 * width as usize * height as usize]);
    for (nth, (file, stays)) in frames.iter().enumerate() {
        png::Decoder::new(io::Cursor::new(file)).read_info()?.next_frame(&mut pixels)?;
        if is_animated {
            writer.set_frame_delay(
                stays + if nth == 0 || nth + 1 == frames.len() { PAUSE } else { 0 },
                FRAMES_A_SECOND,
            )?;
            writer.write_image_data(&pixels)?;
        } else {
            writer
                .write_image_data(&Vec::from_iter(pixels.chunks(4).flat_map(|pixel| &pixel[..3]).copied()))?;
        }
    }
    Ok(writer.finish()?)
}
