"""Seeded queries give the same rows here and in DuckDB, over tables that it makes of the exported Parquet."""

import random
import unittest

import duckdb
import tracescape
from common import FOLDER, generated, program

TABLES = """
CREATE TABLE event AS SELECT *, file_row_number AS id, device || '/' || queue AS place
  FROM read_parquet($path, file_row_number = true);
CREATE TABLE track AS SELECT DISTINCT (host, place)::TEXT AS id, queue AS name, device, nullif(host, '') AS host
  FROM event WHERE kind IN ('slice', 'instant');
CREATE TABLE placed AS SELECT id, (host, place)::TEXT AS track_id, name, nullif(category, '') AS category,
    start_ns AS ts, if(kind = 'instant', 0, duration_ns) AS dur, if(kind = 'instant', NULL, depth) AS depth, args,
    row_number() OVER (PARTITION BY host, place, kind, depth ORDER BY start_ns, id) - 1 AS nth
  FROM event WHERE kind IN ('slice', 'instant');
CREATE TABLE slice AS SELECT c.*, p.id AS parent_id FROM placed c ASOF LEFT JOIN placed p
  ON p.track_id = c.track_id AND p.depth = c.depth - 1 AND p.ts <= c.ts;
CREATE TABLE flow AS SELECT a.id AS slice_out, b.id AS slice_in, (f.args ->> 'bytes')::BIGINT AS bytes FROM event f
  JOIN slice a ON a.track_id = (f.host, f.place)::TEXT AND coalesce(a.depth, -1) = f.depth AND a.nth = f.nth
  JOIN slice b ON b.track_id = (f.to_host, f.to_device || '/' || f.to_queue)::TEXT
    AND coalesce(b.depth, -1) = f.to_depth AND b.nth = f.to_nth
  WHERE f.kind = 'flow';
CREATE TABLE counter AS SELECT start_ns AS ts, value FROM event WHERE kind = 'counter';
CREATE MACRO arg(args, key) AS args ->> key;
"""


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def condition(rng, samples):
    name, category, ts, dur, depth = rng.choice(samples)
    sign = rng.choice(["<", "<=", "=", ">=", ">", "<>"])
    return rng.choice(
        [
            f"s.ts {sign} {ts}",
            f"s.ts BETWEEN {ts} AND {ts + 1000 * dur}",
            f"(s.ts + s.dur > {ts} AND s.ts < {ts + dur})",
            f"s.dur {sign} {dur}",
            f"s.depth {sign} {depth}",
            f"s.name {sign} {quoted(name)}",
            f"s.name LIKE {quoted('%' + name[1:4] + '%')}",
            f"(s.category = {quoted(category or '')} OR s.dur > {dur})",
            f"arg(s.args, 'stream') {sign} '7'",
            f"CAST(arg(s.args, 'correlation') AS BIGINT) {sign} {rng.randrange(5000)}",
        ]
    )


def query(rng, samples):
    where = " AND ".join(condition(rng, samples) for _ in range(rng.randint(1, 2)))
    key = rng.choice(["s.name", "s.category", "s.depth", "arg(s.args, 'stream')", "length(s.name) % 5"])
    sums = "count(*), sum(s.dur), min(s.ts), max(s.dur), count(DISTINCT s.name)"
    return rng.choice(
        [
            f"SELECT {key}, {sums} FROM slice s WHERE {where} GROUP BY 1 ORDER BY 1",
            f"SELECT s.name, s.ts, s.dur FROM slice s WHERE {where} ORDER BY 3 DESC, 2, 1 LIMIT 20",
            (
                f"SELECT t.device, t.name, {sums} FROM slice s JOIN track t ON t.id = s.track_id"
                f" WHERE {where} GROUP BY 1, 2 ORDER BY 1, 2"
            ),
            (
                f"SELECT p.name, {sums} FROM slice s JOIN slice p ON p.id = s.parent_id AND p.depth = s.depth - 1"
                f" WHERE {where} AND s.dur > 0 AND s.ts + s.dur <= p.ts + p.dur GROUP BY 1 ORDER BY 1"
            ),
            (
                f"SELECT b.name, sum(b.ts - s.ts), sum(bytes), {sums} FROM flow JOIN slice s ON s.id = slice_out"
                f" JOIN slice b ON b.id = slice_in WHERE {where} GROUP BY 1 ORDER BY 1"
            ),
            (
                f"SELECT count(*), max(gap) FROM (SELECT ts - lag(ts) OVER (PARTITION BY track_id ORDER BY ts) AS gap"
                f" FROM slice s WHERE {where})"
            ),
            f"SELECT count(*), min(value), max(value) FROM counter WHERE ts > {rng.choice(samples)[2]}",
        ]
    )


class AgainstDuckDb(unittest.TestCase):
    def test_seeded_queries_agree(self):
        for like, events in [("training", 250_000), ("mpi", 30_000)]:
            parquet, oracle = FOLDER / f"{like}.parquet", duckdb.connect()
            program("convert", generated(like, events), "-o", parquet)
            oracle.execute(TABLES.replace("$path", quoted(str(parquet))))
            trace, rng = tracescape.open(generated(like, events), memory="16MiB"), random.Random(1)
            samples = oracle.sql(
                "SELECT name, category, ts, dur, depth FROM slice WHERE depth >= 0 ORDER BY id"
            ).fetchall()
            with_rows = 0
            for sql in (query(rng, samples) for _ in range(200)):
                with self.subTest(sql):
                    rows = list(trace.sql(sql))
                    self.assertEqual(rows, oracle.sql(sql).fetchall())
                    with_rows += len(rows) > 1
            self.assertGreater(with_rows, 20)
