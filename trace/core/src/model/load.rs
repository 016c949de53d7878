//! How busy the tracks are, and when. A trace keeps these, and [`states`](crate::states) works them out.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::Nanos;

/// Sums over all slices. A `.tscape` file has them ready, unless its roles are read otherwise now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Busy {
    /// The range of work.
    pub(crate) work: Range<Nanos>,
    /// By track: its own busy time, and its worker's. None for one that never has a state.
    pub(crate) tracks: Vec<Option<[u64; 2]>>,
}

/// As a `.tscape` file has it. The order of fields, also in [`Busy`], is the format: change none.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FiledBusy {
    pub key: u32,
    pub busy: Busy,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct TrackExtent {
    /// From its first slice with a state to its last.
    pub time: Range<Nanos>,
    /// It records a rank's MPI calls and none of its code, so the time between them is work.
    pub works_between_calls: bool,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Extent {
    /// The range of work, which all shares are of. A profiler's margins and stray events lie outside it.
    pub work: Range<Nanos>,
    /// None for a track that never has a state.
    pub(crate) tracks: Vec<Option<TrackExtent>>,
    /// By device: whether it is a GPU.
    pub(crate) gpus: Vec<bool>,
}
