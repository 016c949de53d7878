"""`scripts/test-reduce` runs it, with the program in TRACESCAPE."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import duckdb

RANKS, EVENTS = 4, 50_000


def tracescape(*arguments):
    return subprocess.run(
        [os.environ["TRACESCAPE"], *map(str, arguments)], check=True, capture_output=True
    ).stdout


def counts(*traces):
    names = {}
    for trace in traces:
        for entry in json.loads(tracescape("analyze", "profile", trace, "--json"))["names"]:
            names[entry["name"]] = names.get(entry["name"], 0) + entry["count"]
    return names


def time_by_row(files):
    query = f"SELECT queue, depth, name, sum(duration_ns) FROM '{files}' WHERE kind = 'slice' GROUP BY ALL"
    return duckdb.sql(query).order("ALL").fetchall()


class Reduce(unittest.TestCase):
    def test_both_engines_give_one_small_trace_with_the_time_of_all_ranks(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "ranks").mkdir()
        ranks = [folder / "ranks" / f"rank-{rank}.parquet" for rank in range(RANKS)]
        for seed, rank in enumerate(ranks):
            tracescape("generate", "--events", EVENTS, "--tracks", 4, "--seed", seed, "-o", rank)
        originals = [json.loads(tracescape("info", rank, "--json")) for rank in ranks]

        for engine in ["duckdb", "spark"]:
            output, script = folder / engine, Path(__file__).with_name("reduce.py")
            subprocess.run([sys.executable, script, folder / "ranks", output, "--engine", engine], check=True)
            info = json.loads(tracescape("info", output, "--json"))
            self.assertEqual(info["warnings"], [])
            self.assertEqual(info["total_duration_ns"], sum(rank["total_duration_ns"] for rank in originals))
            self.assertEqual(len(info["tracks"]), sum(len(rank["tracks"]) for rank in originals))
            self.assertLess(info["slices"], RANKS * EVENTS / 5)
            tracescape("convert", output, "-o", folder / "opened.parquet")
            self.assertEqual(time_by_row(folder / "opened.parquet"), time_by_row(folder / "ranks/*.parquet"))
            tracescape("render", output, "-o", folder / f"{engine}.png")

        one, other = (duckdb.read_parquet(str(folder / name)) for name in ["duckdb", "spark/*.parquet"])
        self.assertEqual(one.order("ALL").fetchall(), other.order("ALL").fetchall())
        self.assertEqual(dict(one.aggregate("name, sum(slices)").fetchall()), counts(*ranks))
