//! An OTF2 archive of a halo exchange on a ring, with the records that Score-P writes for it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const CHUNK_LEN: usize = 1 << 20;
const REGIONS: [&str; 6] = ["main", "compute", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "MPI_Allreduce"];
const STEPS_A_ROUND: u64 = 10;
/// A round is ten exchanges and a reduction, on one rank.
pub const EVENTS_A_ROUND: u64 = STEPS_A_ROUND * 20 + 4;
pub const SLICES_A_ROUND: u64 = STEPS_A_ROUND * 6 + 1;
const NONE: u64 = u64::MAX;

fn numbers(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &number in numbers {
        let len = 8 - number.leading_zeros() as usize / 8;
        if number == NONE {
            bytes.push(0xff);
        } else {
            bytes.push(len as u8);
            bytes.extend(&number.to_le_bytes()[..len]);
        }
    }
    bytes
}

#[derive(Default)]
struct Records {
    bytes: Vec<u8>,
    tick: u64,
}

impl Records {
    fn put(&mut self, parts: &[&[u8]]) {
        let len: usize = parts.iter().map(|part| part.len()).sum();
        if self.bytes.is_empty() || self.bytes.len() % CHUNK_LEN + len + 2 >= CHUNK_LEN {
            self.bytes.resize(self.bytes.len().next_multiple_of(CHUNK_LEN), 0);
            self.bytes.extend([3, 0x42].into_iter().chain([0; 16]));
        }
        parts.iter().for_each(|part| self.bytes.extend(*part));
    }

    fn define(&mut self, kind: u8, fields: &[&[u8]]) {
        let fields = fields.concat();
        self.put(&[&[kind, 0xff], &(fields.len() as u64).to_le_bytes(), &fields]);
    }

    /// A record of one number has no length.
    fn event(&mut self, ticks_later: u64, kind: u8, fields: &[u64]) {
        self.tick += ticks_later;
        let bytes = numbers(fields);
        let head = &[kind, bytes.len() as u8][..if fields.len() == 1 { 1 } else { 2 }];
        self.put(&[&[5], &self.tick.to_le_bytes(), head, &bytes]);
    }

    fn call(&mut self, region: u64, ticks: u64, inside: &[(u8, &[u64])]) {
        self.event(100, 12, &[region]);
        inside.iter().for_each(|(kind, fields)| self.event(50, *kind, fields));
        self.event(ticks, 13, &[region]);
    }

    fn save(mut self, path: PathBuf) -> io::Result<()> {
        self.put(&[&[2, 1]]);
        fs::write(&path, self.bytes)?;
        fs::File::options().write(true).open(path)?.sync_all()
    }
}

fn events(rank: u64, ranks: u64, rounds: u64) -> Records {
    let (mut out, left, right) = (Records::default(), (rank + ranks - 1) % ranks, (rank + 1) % ranks);
    out.event(0, 12, &[0]);
    for step in 0..rounds * STEPS_A_ROUND {
        let (noise, request) = ((step * 31 + rank).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52, 4 * step);
        out.call(1, 50_000 + noise, &[]);
        out.call(2, 200, &[(17, &[request])]);
        out.call(2, 200, &[(17, &[request + 1])]);
        out.call(3, 400, &[(15, &[left, 0, 0, 4096, request + 2])]);
        out.call(3, 400, &[(15, &[right, 0, 1, 4096, request + 3])]);
        out.event(100, 12, &[4]);
        out.event(10_000 - noise, 19, &[right, 0, 0, 4096, request]);
        out.event(50, 19, &[left, 0, 1, 4096, request + 1]);
        out.event(50, 16, &[request + 2]);
        out.event(50, 16, &[request + 3]);
        out.event(50, 13, &[4]);
        if (step + 1) % STEPS_A_ROUND == 0 {
            out.event(100, 12, &[5]);
            out.event(50, 22, &[]);
            let fields = [&[11], &numbers(&[0, NONE, 8, 8])[..]].concat();
            out.put(&[&[5], &out.tick.to_le_bytes(), &[23, fields.len() as u8], &fields]);
            out.event(3000, 13, &[5]);
        }
    }
    out.event(100, 13, &[0]);
    out
}

fn definitions(ranks: u64, rounds: u64, ticks: u64) -> Records {
    let mut out = Records::default();
    out.define(5, &[&numbers(&[2_500_000_000, 0, ticks, NONE])]);
    let [node, thread, empty] = [0, 1, 2].map(|index| REGIONS.len() as u64 + index);
    for (id, text) in (0..).zip(REGIONS.into_iter().chain(["node", "Master thread", ""])) {
        out.define(10, &[&numbers(&[id]), text.as_bytes(), &[0]]);
    }
    out.define(12, &[&numbers(&[0, node, node, NONE])]);
    for rank in 0..ranks {
        out.define(13, &[&numbers(&[rank, empty]), &[1], &numbers(&[0, NONE])]);
        out.define(14, &[&numbers(&[rank, thread]), &[1], &numbers(&[rounds * EVENTS_A_ROUND + 2, rank])]);
    }
    for id in 0..REGIONS.len() as u64 {
        let paradigm = if id < 2 { 2 } else { 4 };
        out.define(15, &[&numbers(&[id, id, empty]), &[0], &numbers(&[NONE, 0, 0, id]), &[1, paradigm, 0]]);
    }
    let members = numbers(&[ranks].into_iter().chain(0..ranks).collect::<Vec<_>>());
    out.define(18, &[&numbers(&[0, empty]), &[6], &members, &[4, 4, 0]]);
    out.define(18, &[&numbers(&[1, empty]), &[4], &members, &[5, 4, 0]]);
    out.define(22, &[&numbers(&[0, empty, 1, NONE, 0])]);
    out
}

/// Returns the anchor file.
pub fn write(folder: &Path, ranks: u64, rounds: u64) -> io::Result<PathBuf> {
    fs::create_dir(folder.join("traces"))?;
    let mut ticks = 0;
    for rank in 0..ranks {
        let (events, mut local) = (events(rank, ranks, rounds), Records::default());
        ticks = events.tick;
        events.save(folder.join(format!("traces/{rank}.evt")))?;
        for (tick, offset) in [(0u64, 0), (ticks, rank % 7)] {
            local.define(6, &[&tick.to_le_bytes(), &numbers(&[offset]), &[0; 8]]);
        }
        local.save(folder.join(format!("traces/{rank}.def")))?;
    }
    definitions(ranks, rounds, ticks).save(folder.join("traces.def"))?;
    let (chunk_len, count) = ((CHUNK_LEN as u64).to_le_bytes(), 2 * ranks + 2 * REGIONS.len() as u64 + 8);
    let head: [&[u8]; 4] = [b"\x03\x42OTF2\0\x03\x02\x03\x00\x02", &chunk_len, &chunk_len, &[1, 1]];
    let rest: [&[u8]; 4] = [&ranks.to_le_bytes(), &count.to_le_bytes(), &[0; 23], &[2, 1, 0]];
    let anchor = folder.join("traces.otf2");
    fs::write(&anchor, [head, rest].concat().concat())?;
    Ok(anchor)
}
