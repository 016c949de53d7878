//! The tiles of a remote trace that are being filled where it lies.

use rustc_hash::FxHashMap;
use tracescape_core::remote::{Arrival, FarTile, TileOrder};

use crate::budget::Allowance;
use crate::feed::Feed;
use crate::filler::Filling;
use crate::{Content, Tile};

/// A flight leaves no more on the link: a quarter of a second at 20 Mbit/s.
const MAX_UNDER_WAY: usize = 512;

#[derive(Default)]
pub struct FarTiles {
    /// Each with the frame that last wanted it.
    under_way: FxHashMap<(Content, Tile), (FarTile, u64)>,
    frame: u64,
}

impl FarTiles {
    /// A frame that waits sends for all that it lacks first, and so takes one round trip.
    pub fn begin_frame(&mut self, filling: Filling, missing: &[(&Content, Tile)], allowance: &mut Allowance) {
        if self.under_way.len() >= MAX_UNDER_WAY {
            self.under_way.retain(|_, (tile, wanted)| *wanted == self.frame || !tile.has_arrived());
        }
        self.frame += 1;
        if filling.fetcher.waits() {
            missing
                .iter()
                .for_each(|&(content, tile)| _ = self.send_for(filling, &(content.clone(), tile), allowance));
        }
    }

    /// None for a tile that is filled on this machine.
    pub fn take(
        &mut self,
        filling: Filling,
        key: &(Content, Tile),
        allowance: &mut Allowance,
    ) -> Option<Arrival> {
        let (Filling { store, fetcher, .. }, styles) = (filling, filling.store.far_styles.as_ref()?);
        while self.send_for(filling, key, allowance) {
            let Some((tile, wanted)) = self.under_way.get_mut(key) else { return Some(Arrival::NotYet) };
            *wanted = self.frame;
            match tile.poll(&store.source.trace, styles, fetcher) {
                Arrival::NotYet => return Some(Arrival::NotYet),
                Arrival::AskAgain => _ = self.under_way.remove(key),
                arrival => {
                    self.under_way.remove(key);
                    return Some(arrival);
                }
            }
        }
        None
    }

    /// Tells whether the far side is to fill it, now or once there is room on the link.
    fn send_for(&mut self, filling: Filling, key: &(Content, Tile), allowance: &mut Allowance) -> bool {
        let (Filling { store, fetcher, plot_colour, .. }, &(ref content, tile)) = (filling, key);
        let Some(styles) = &store.far_styles else { return false };
        let order = match content {
            _ if self.under_way.contains_key(key) => return true,
            Content::Band(_) => return false,
            Content::Counter(counter) => TileOrder::of_plot(*counter, tile, plot_colour),
            Content::Slices(lane) => {
                let steps = Feed::new(&store.source, lane, tile.level, tile.time()).steps(allowance);
                let Some(order) = TileOrder::of_slices(lane.shape(tile), &steps, styles) else {
                    steps.iter().flatten().filter(|_| fetcher.waits()).for_each(|(part, _)| part.announce());
                    return false;
                };
                order
            }
        };
        if fetcher.waits() || self.under_way.len() < MAX_UNDER_WAY {
            self.under_way.insert(key.clone(), (order.send(&store.source.trace, styles), self.frame));
        }
        true
    }
}
