//! Finds where regions end. The file has only their starts, and each event's innermost one by label.

use tracescape_core::Nanos;

/// Each event looks at every open region.
pub(super) const MAX_DEPTH: usize = 1024;

pub(super) struct Region {
    pub label: Vec<u8>,
    /// Its position among the file's records, and its arguments so far.
    pub record: usize,
    pub arguments: Vec<u8>,
    /// Only our own export states it.
    pub stated_end: Option<Nanos>,
    pub inside: Inside,
}

pub(super) struct Inside {
    pub last_order: u64,
    host_end: Nanos,
    device_end: Nanos,
    /// When the program first did something else after the last event inside.
    left_at: Option<Nanos>,
}

impl Inside {
    pub fn nothing(order: u64, time: Nanos) -> Self {
        Self { last_order: order, host_end: time, device_end: time, left_at: None }
    }
}

impl Region {
    /// A device may still work for a region that the program has left, and regions must nest.
    pub fn end(&self) -> Nanos {
        let Inside { host_end, device_end, left_at, .. } = self.inside;
        self.stated_end.unwrap_or(host_end.max(device_end.min(left_at.unwrap_or(Nanos::MAX))))
    }
}

/// A region stays open until another takes its depth, since an event outside it may be another thread's.
#[derive(Default)]
pub(super) struct Regions {
    open: Vec<Region>,
    /// How many enclose the latest event that had a region.
    entered: usize,
}

impl Regions {
    /// How many regions enclose an event that names this one.
    pub fn depth_of(&mut self, label: &[u8]) -> Option<usize> {
        let is_named = |region: &Region| region.label == label;
        let index = self.open[..self.entered]
            .iter()
            .rposition(is_named)
            .or_else(|| self.open.iter().position(is_named))?;
        self.entered = index + 1;
        Some(self.entered)
    }

    pub fn note(&mut self, depth: usize, order: u64, (start, end): (Nanos, Nanos), is_on_device: bool) {
        for (index, Region { inside, .. }) in self.open.iter_mut().enumerate() {
            if index < depth {
                let latest = if is_on_device { &mut inside.device_end } else { &mut inside.host_end };
                *latest = end.max(*latest);
                (inside.last_order, inside.left_at) = (order, None);
            } else if !is_on_device {
                inside.left_at.get_or_insert(start);
            }
        }
    }

    /// Closes the innermost region, unless only `depth` are open.
    pub fn close_beyond(&mut self, depth: usize) -> Option<Region> {
        self.entered = self.entered.min(depth);
        if self.open.len() > depth { self.open.pop() } else { None }
    }

    pub fn open(&mut self, region: Region) {
        self.open.push(region);
        self.entered = self.open.len();
    }
}
