use tracescape_core::running_sums::{Cells, RunningSums, Windows};

use super::*;
use crate::bands::BandsPass;
use crate::layout::ATLAS_COLUMNS;
use crate::shade::Atlas;
use crate::{Band, Patch, TILE_CELLS, Tile, WIDEST_BAND};

const SITES: usize = WIDEST_BAND + 1_003;
const HIGH: usize = 4_321;
const LOW: usize = WIDEST_BAND + 78;

/// In each cell of 1,024 ns. All but two sites have about a half.
fn value(site: usize, cell: usize) -> f32 {
    let noise = fastrand::Rng::with_seed((site * 1_000 + cell) as u64).f32() * 0.02;
    noise
        + if site == HIGH {
            0.9
        } else if site == LOW {
            0.1
        } else {
            0.5
        }
}

#[test]
fn a_band_has_its_oddest_site_at_every_width_on_the_gpu_as_in_the_twin() {
    let (cells, work) = (Cells::covering(&(0..200 << 10), 10), 0..200 << 10);
    let fill = |site: usize, means: &mut [f32]| {
        means.iter_mut().enumerate().for_each(|(cell, mean)| *mean = value(site, cell));
        Ok(())
    };
    let sums = RunningSums::of(SITES, cells, fill).unwrap().into();
    let patch = Patch {
        tile: Tile { level: 10, index: 0 },
        sums,
        windows: Windows::new(cells, 0, 1 << 10, 3072.0, &work),
    };
    let around = |site: usize| {
        (0..=WIDEST_BAND.ilog2())
            .map(move |level| (site, site >> level << level..(((site >> level) + 1) << level).min(SITES)))
    };
    let bands: Vec<_> = around(HIGH).chain(around(LOW)).collect();
    let (atlas, mut pass) =
        (Atlas::new(&GPU, bands.len().next_multiple_of(ATLAS_COLUMNS as usize)), BandsPass::new());
    for (slot, (_, sites)) in (0..).zip(&bands) {
        pass.add(&GPU, &patch, &Band { field: 0, sites: sites.clone() }, slot);
    }
    GPU.submit(|encoder| pass.run(&GPU, encoder, &atlas));
    let values: Vec<f32> = bytemuck::pod_collect_to_vec(&GPU.read_texture(&atlas.texels).unwrap());
    for ((odd, sites), on_gpu) in bands.into_iter().zip(values.chunks(2 * TILE_CELLS)) {
        for edge in [0, 1, 2, 77, 198, 199, 200, 256] {
            // Three cells about the edge, slid to stay within the work.
            let from = (edge as f32 - 1.5).clamp(0.0, 197.0);
            let expected =
                (0..6).map(|half| value(odd, (from + 0.5 * half as f32) as usize)).sum::<f32>() / 6.0;
            let (twin, site) = patch.value(&sites, edge);
            assert!(
                site == odd && (twin - expected).abs() < 1e-4,
                "{sites:?} at {edge}: {twin} of {site}, not {expected}"
            );
            assert!(
                (on_gpu[edge] - twin).abs() < 1e-5,
                "{sites:?} at {edge}: {} on the GPU, not {twin}",
                on_gpu[edge]
            );
        }
    }
}
