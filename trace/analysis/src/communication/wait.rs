use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::model::internals;
use tracescape_core::{Arguments, FlowEnd, Nanos, SliceId};

use crate::filter::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum WaitKind {
    LateSender,
    LateReceiver,
    Collective,
    /// In a call that has no message record.
    Unmatched,
    /// For the last rank to finalise.
    Finish,
}

/// The part of a call before its partner arrived.
#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Wait {
    pub kind: WaitKind,
    pub call: SliceId,
    /// Never empty. It ends when the partner arrives, or else with the call.
    pub time: Range<Nanos>,
    /// The partner's call, and its arrival. None where the trace does not tell who that is.
    pub awaited: Option<FlowEnd>,
}

impl Wait {
    /// None if the partner arrives before `time`.
    #[inline]
    pub(super) fn until(
        kind: WaitKind,
        call: SliceId,
        time: Range<Nanos>,
        (partner, arrival): (SliceId, Nanos),
    ) -> Option<Self> {
        let time = time.start..time.end.min(arrival);
        (!time.is_empty()).then(|| Self {
            kind,
            call,
            time,
            awaited: Some(internals::new_flow_end(partner, arrival)),
        })
    }

    #[inline]
    pub fn length(&self) -> Nanos {
        self.time.end - self.time.start
    }

    #[inline]
    pub fn length_within(&self, time: &Range<Nanos>) -> Nanos {
        (self.time.end.min(time.end) - self.time.start.max(time.start)).max(0)
    }

    /// The scope's tracks and query need keep only one side.
    pub fn is_kept(&self, scope: &Scope, arguments: &mut Arguments) -> bool {
        scope.keeps(self.call, arguments)
            || self.awaited.is_some_and(|partner| scope.keeps(partner.slice, arguments))
    }

    #[inline]
    pub fn arrival(&self) -> Nanos {
        self.awaited.map_or(self.time.end, |partner| partner.time)
    }
}
