use super::json::{Raw, Scanner, Stop};

pub(super) const EVENTS_KEY: &[u8] = b"traceEvents";

/// The fields of one event, still as text.
#[derive(Default)]
pub(super) struct Record<'a> {
    pub phase: Raw<'a>,
    pub name: Raw<'a>,
    pub category: Raw<'a>,
    pub pid: Raw<'a>,
    pub tid: Raw<'a>,
    pub ts: Raw<'a>,
    pub dur: Raw<'a>,
    pub args: Raw<'a>,
    pub id: Raw<'a>,
    pub id2: Raw<'a>,
    pub scope: Raw<'a>,
    pub binding_point: Raw<'a>,
    pub bind_id: Raw<'a>,
    pub flow_in: Raw<'a>,
    pub flow_out: Raw<'a>,
    pub has_fields: bool,
}

impl<'a> Record<'a> {
    /// Scans an object. Gives `None` as soon as it proves to be the one that holds `traceEvents`.
    pub fn scan(scanner: &mut Scanner<'a>) -> Result<Option<Self>, Stop> {
        let mut record = Self::default();
        let mut is_wrapper = false;
        let scanned = scanner.object(|key, scanner| {
            record.has_fields = true;
            let field = match key.bare() {
                b"ph" => &mut record.phase,
                b"name" => &mut record.name,
                b"cat" => &mut record.category,
                b"pid" => &mut record.pid,
                b"tid" => &mut record.tid,
                b"ts" => &mut record.ts,
                b"dur" => &mut record.dur,
                b"args" => &mut record.args,
                b"id" => &mut record.id,
                b"id2" => &mut record.id2,
                b"scope" => &mut record.scope,
                b"bp" => &mut record.binding_point,
                b"bind_id" => &mut record.bind_id,
                b"flow_in" => &mut record.flow_in,
                b"flow_out" => &mut record.flow_out,
                EVENTS_KEY => {
                    is_wrapper = true;
                    return Err(Stop::Malformed);
                }
                _ => return scanner.value().map(drop),
            };
            scanner.value().map(|value| *field = value)
        });
        if is_wrapper { Ok(None) } else { scanned.map(|()| Some(record)) }
    }
}
