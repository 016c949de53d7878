//! The marks that Android's programs, and others, write into the kernel's trace, as in `B|pid|name`.

use prost::Message;
use tracescape_core::Nanos;
use tracescape_core::builder::{Closes, StackId};
use tracescape_core::model::ArgsId;

use super::clocks::{BOOTTIME, Clocks};
use super::events::Events;
use super::messages::{KernelEvent, KernelEvents};
use super::packets::{DAMAGED, TIMELESS};
use crate::import::chrome::rules::numbered;
use crate::import::format::Fault;

impl Events<'_> {
    pub fn read_kernel_events(&mut self, bundle: KernelEvents, clocks: &mut Clocks, machine: u32) {
        self.builder.leave_out("ftrace bundles of scheduling events", bundle.scheduling.is_some().into());
        let offset = bundle.boot_time.wrapping_sub(bundle.own_time);
        for bytes in bundle.events {
            let read = KernelEvent::decode(bytes).or(Err(DAMAGED)).and_then(|event| {
                let Some(print) = event.print else { return Ok(false) };
                let time =
                    clocks.time(Some(BOOTTIME), event.timestamp.wrapping_add_signed(offset), (machine, 0));
                let text = String::from_utf8_lossy(&print.text);
                Ok::<_, Fault>(
                    self.mark(text.trim_end(), time.ok_or(TIMELESS)?, machine, event.tid).is_some(),
                )
            });
            match read {
                Ok(is_drawn) => self.builder.leave_out("ftrace events", (!is_drawn).into()),
                Err(fault) => self.warn(fault),
            }
        }
    }

    /// None for any other text.
    fn mark(&mut self, text: &str, time: Nanos, machine: u32, tid: u32) -> Option<()> {
        let mut parts = text.splitn(3, '|');
        let (phase, calls) = (parts.next()?, StackId::Thread(numbered(tid.into(), machine)));
        if phase == "E" {
            self.builder.end(time, ArgsId::NONE, calls, Closes::Innermost);
            return Some(());
        }
        let (pid, rest) = ((machine, parts.next()?.parse().ok()?), parts.next()?);
        self.json.clear();
        match phase {
            "B" | "I" => {
                let (track, label) =
                    (self.tracks.of_thread(self.builder, pid, tid.into()), self.builder.label(rest, ""));
                let event = self.placed(track, time, label);
                if phase == "B" { self.builder.begin(event, calls) } else { self.builder.instant(event) }
            }
            "S" | "F" => {
                let (name, cookie) = rest.rsplit_once('|')?;
                let (track, label) =
                    (self.tracks.below_process(self.builder, Some(pid), ""), self.builder.label(name, ""));
                let (event, stack) =
                    (self.placed(track, time, label), StackId::Async(numbered(0, (pid, name, cookie))));
                match phase {
                    "S" => self.builder.begin(event, stack),
                    _ => self.builder.end(time, ArgsId::NONE, stack, Closes::Innermost),
                }
            }
            "C" => {
                let mut parts = rest.split('|');
                let (name, value) = (parts.next()?, parts.next()?.parse().ok()?);
                let track = self.tracks.below_process(self.builder, Some(pid), name);
                self.plain_sample(track, time, value);
            }
            _ => return None,
        }
        Some(())
    }
}
