//! The label at a time, for which no block crosses the line.

use rustc_hash::FxHashMap;

use super::awaited::{Awaited, report};
use super::filling::{Answer, label_at};
use super::serve::{Place, Question};
use crate::paging::{self, Fetcher, RowView};
use crate::{LabelId, Nanos, Trace};

/// Those of a few views.
const MAX_KEPT: usize = 32 << 10;
/// A flight leaves no more on the link.
const MAX_UNDER_WAY: usize = 8 << 10;

/// By block and time.
#[derive(Default)]
pub struct Probes {
    asked: FxHashMap<(u64, Nanos), Awaited>,
    under_way: usize,
}

impl Probes {
    pub fn begin_frame(&mut self) {
        self.under_way = self.asked.values_mut().map(|own| usize::from(own.poll(false).is_none())).sum();
        if self.asked.len() > MAX_KEPT {
            self.asked.retain(|_, own| own.poll(false).is_none());
        }
    }

    /// None too while it is on its way.
    pub fn label_at(
        &mut self,
        trace: &Trace,
        fetcher: &Fetcher,
        view: RowView,
        time: Nanos,
    ) -> Option<LabelId> {
        let mut last = None;
        view.parts(&(time..time + 1), |part| last = Some(part));
        let part = last?;
        let Some(place) = Place::of(&part).filter(|_| part.block.at_hand().is_none()) else {
            return label_at(&fetcher.load(&part)?, time);
        };
        let key = (part.id(), time);
        if !self.asked.contains_key(&key) && (fetcher.waits() || self.under_way < MAX_UNDER_WAY) {
            self.asked.insert(key, Awaited::send(trace, &Question::Label { place, time }));
            self.under_way += 1;
        }
        match self.asked.get_mut(&key).and_then(|own| own.poll(fetcher.waits())) {
            Some(Ok(Answer::Label(label))) => return paging::label(trace, (*label)?.index()),
            Some(Err(cause)) => report(trace, cause),
            Some(Ok(_)) => {}
            None => fetcher.miss(),
        }
        None
    }
}
