//! MPI's calls. One that completes or starts several requests has a row for each, and `MPI_Sendrecv` has two.

use std::collections::BTreeMap;

use serde_json::Value;
use tracescape_core::Nanos;
use tracescape_core::builder::Event;

use super::places::{Key, global_pid};
use super::reader::Reader;
use crate::import::database::times;

const COLLECTIVES: &str = "MPI_COLLECTIVES_EVENTS";
const TABLES: [&str; 4] = ["MPI_P2P_EVENTS", COLLECTIVES, "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"];
const COLUMNS: [&str; 4] = ["start", "end", "globalTid", "textId"];
const ARGUMENTS: [&str; 5] = ["remoteRank", "tag", "rootRank", "size", "recvSize"];

struct Row {
    /// What the rows of one call share: its thread, times and name.
    call: (i64, Nanos, Option<Nanos>, Option<i64>),
    arguments: [Option<i64>; ARGUMENTS.len()],
    /// Of a collective's communicator, within its process.
    handle: Option<i64>,
}

/// By process, handle and time of making: the name that all members share, and the rank within it.
type Communicators = BTreeMap<(i64, i64, Nanos), (String, Option<i64>)>;

fn communicators(reader: &mut Reader) -> Communicators {
    let (mut processes, mut all) = (BTreeMap::new(), Communicators::new());
    reader.each_fact("MPI_RANKS", &["globalTid", "rank"], |_, row| {
        processes.insert(row.whole(1)?, global_pid(row.whole(0)?));
        Some(())
    });
    let columns = ["rank", "commHandle", "timestamp", "localRank", "commUid", "groupRoot", "groupRootUid"];
    reader.each_fact("MPI_COMMUNICATORS", &columns, |_, row| {
        let by_root = || Some(format!("{}.{}", row.whole(5)?, row.whole(6)?));
        let name = row.whole(4).map(|uid| uid.to_string()).or_else(by_root)?;
        let key = (*processes.get(&row.whole(0)?)?, row.whole(1)?, row.whole(2).unwrap_or(0));
        all.insert(key, (name, row.whole(3)));
        Some(())
    });
    all
}

pub(super) fn read(reader: &mut Reader) {
    let (mut rows, communicators) = (Vec::new(), communicators(reader));
    for table in TABLES {
        reader.each_event(table, &[&COLUMNS[..], &ARGUMENTS, &["commHandle"]].concat(), |_, row| {
            let (start, end) = times(row)?;
            let arguments = std::array::from_fn(|index| row.whole(COLUMNS.len() + index));
            let handle = row.whole(COLUMNS.len() + ARGUMENTS.len()).filter(|_| table == COLLECTIVES);
            rows.push(Row { call: (row.whole(2).unwrap_or(0), start, end, row.whole(3)), arguments, handle });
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
        let communicator = rows[0].handle.and_then(|handle| {
            let at = |time: Nanos| (global_pid(thread), handle, time);
            Some(communicators.range(at(Nanos::MIN)..=at(time)).next_back()?.1)
        });
        let communicator = communicator.into_iter().flat_map(|(name, rank)| {
            [("comm", name.as_str().into())].into_iter().chain(rank.map(|rank| ("commRank", rank.into())))
        });
        let event = Event {
            place: reader.places.of(reader.builder, Key::Thread(thread)),
            time,
            label: reader.label(name, "mpi", |name| name),
            args: reader.arguments_of(arguments.chain(requests).chain(communicator)),
        };
        reader.builder.slice(event, end);
    }
}
