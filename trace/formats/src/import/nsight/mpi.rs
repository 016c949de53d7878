//! MPI's calls. One that completes or starts several requests has a row for each, and `MPI_Sendrecv` has two.

use serde_json::Value;
use tracescape_core::Nanos;
use tracescape_core::builder::Event;

use super::places::Key;
use super::reader::{Reader, times};

const TABLES: [&str; 4] =
    ["MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"];
const COLUMNS: [&str; 4] = ["start", "end", "globalTid", "textId"];
const ARGUMENTS: [&str; 5] = ["remoteRank", "tag", "rootRank", "size", "recvSize"];

struct Row {
    /// What the rows of one call share: its thread, times and name.
    call: (i64, Nanos, Option<Nanos>, Option<i64>),
    arguments: [Option<i64>; ARGUMENTS.len()],
}

pub(super) fn read(reader: &mut Reader) {
    let mut rows = Vec::new();
    for table in TABLES {
        reader.each_event(table, &[&COLUMNS[..], &ARGUMENTS].concat(), |_, row| {
            let (start, end) = times(row)?;
            let arguments = std::array::from_fn(|index| row.whole(COLUMNS.len() + index));
            rows.push(Row { call: (row.whole(2).unwrap_or(0), start, end, row.whole(3)), arguments });
            Ok(())
        });
    }
    rows.sort_by_key(|row| row.call);
    for rows in rows.chunk_by(|a, b| a.call == b.call) {
        let (thread, time, end, name) = rows[0].call;
        let arguments = ARGUMENTS.into_iter().enumerate().filter_map(|(index, key)| {
            match Vec::from_iter(rows.iter().filter_map(|row| row.arguments[index]))[..] {
                [] => None,
                [first, ref rest @ ..] if rest.iter().all(|&value| value == first) => {
                    Some((key, first.into()))
                }
                ref values => Some((key, Value::from(values))),
            }
        });
        let requests = (rows.len() > 1).then(|| ("requests", rows.len().into()));
        let event = Event {
            place: reader.places.of(reader.builder, Key::Thread(thread)),
            time,
            label: reader.label(name, "mpi", |name| name),
            args: reader.arguments_of(arguments.chain(requests)),
        };
        reader.builder.slice(event, end);
    }
}
