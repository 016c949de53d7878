//! An open trace, with all that is worked out once for it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tracescape_analysis::analysis::AnswerCache;
use tracescape_analysis::summary::NameTotal;
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_core::vocabulary::training::is_step;
use tracescape_core::{Progress, Trace};

use crate::overview::Overview;

/// Changes when a trace's ids do: what was known of its slices then no longer holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edition(u64);

impl Edition {
    fn next() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(1);
        Self(LAST.fetch_add(1, Relaxed))
    }
}

#[derive(Clone)]
pub struct Document {
    pub origin: Origin,
    pub trace: Arc<Trace>,
    pub edition: Edition,
    /// Of a growing trace, it may lag a little.
    pub overview: Overview,
    /// The names with the most time when it was opened. Their colours stay as a trace grows.
    pub leading: Arc<[NameTotal]>,
    pub answers: Arc<AnswerCache>,
    /// It is only what an import has so far.
    pub is_preview: bool,
    /// Its file is still being written.
    pub is_live: bool,
}

impl Document {
    /// May take as long as the trace is large.
    pub fn new(origin: Origin, trace: impl Into<Arc<Trace>>, progress: &Progress) -> anyhow::Result<Self> {
        let trace = trace.into();
        let overview = Overview::of(&trace, progress)?;
        Ok(Self {
            origin,
            trace,
            edition: Edition::next(),
            leading: overview.top.clone(),
            overview,
            answers: Arc::default(),
            is_preview: false,
            is_live: false,
        })
    }

    /// With colours for its own names.
    pub fn look(&self, chosen: Look) -> Look {
        chosen.led_by(self.leading.iter().map(|top| top.name.as_str()).filter(|name| !is_step(name)))
    }

    /// Takes on the same trace with other tracks added, which no answer is of.
    pub fn take_tracks(&mut self, trace: Arc<Trace>, overview: Overview) {
        (self.trace, self.overview, self.edition) = (trace, overview, Edition::next());
    }

    /// Takes on a later state of the trace. Unless it `appends`, ids have changed.
    pub fn grow(&mut self, trace: Arc<Trace>, overview: Option<Overview>, appends: bool) {
        (self.trace, self.answers) = (trace, Arc::default());
        if let Some(overview) = overview {
            self.overview = overview;
        }
        if !appends {
            self.edition = Edition::next();
        }
    }
}
