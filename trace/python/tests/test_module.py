import json
import os
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

import pyarrow
import tracescape
from common import FOLDER, ask, generated

ENDLESS = "SELECT max(a.ts - b.dur - c.dur) FROM slice a, slice b, slice c"
EXAMPLE = Path(__file__).parents[3] / "examples/python/slowest_operators.py"


class Module(unittest.TestCase):
    def setUp(self):
        self.path = generated("training")
        self.trace = tracescape.open(self.path)

    def test_every_analysis_gives_the_json_of_its_command(self):
        self.assertEqual(self.trace.info(), ask("info", self.path))
        with self.assertWarnsRegex(tracescape.TraceWarning, "no skeleton calls"):
            for name in tracescape.analyses():
                self.assertEqual(self.trace.analyze(name), ask("analyze", name, self.path), name)
        narrowed = self.trace.analyze("profile", start="1ms", end=9_000_000, filter="dur>5us")
        self.assertEqual(
            narrowed, ask("analyze", "profile", self.path, "--from=1ms", "--to=9ms", "--filter=dur>5us")
        )
        self.assertEqual(
            self.trace.analyze("steps", between=(0, 1)), ask("analyze", "steps", self.path, "--between=0,1")
        )
        other = generated("mpi")
        self.assertEqual(self.trace.diff(tracescape.open([other])), ask("diff", self.path, other))

    def test_rows_reach_arrow_polars_and_pandas_in_the_same_memory(self):
        table = self.trace.sql("SELECT ts, name, parent_id FROM slice ORDER BY id LIMIT 500")
        arrow, frame, polars = table.to_arrow(), table.to_pandas(), table.to_polars()
        self.assertEqual(list(table), polars.rows())
        self.assertEqual(frame.groupby("name").size().sum(), 500)
        self.assertEqual(frame["parent_id"].isna().sum(), sum(row[2] is None for row in table))
        columns = [arrow["ts"].chunk(0), pyarrow.table(frame)["ts"].chunk(0), polars["ts"].to_arrow()]
        self.assertEqual(len({column.buffers()[1].address for column in columns}), 1)
        self.assertEqual(list(self.trace.sql("SELECT name FROM slice LIMIT 0").to_pandas().columns), ["name"])

    def test_text_of_the_trace_stays_text_in_a_notebook(self):
        path = FOLDER / "hostile.json"
        path.write_text(
            json.dumps([{"ph": "X", "name": "<script>\x1b[2J", "pid": 1, "tid": 1, "ts": 0, "dur": 1}])
        )
        table = tracescape.open(path).sql('SELECT name AS "<b>" FROM slice')
        self.assertEqual(list(table), [("<script>\x1b[2J",)])
        self.assertNotRegex(table._repr_html_(), "<script|<b>")
        self.assertNotIn("\x1b", repr(table))

    def test_mistakes_are_exceptions_that_name_their_cause(self):
        with self.assertRaisesRegex(tracescape.QueryError, r"line 1, column 8(.|\n)*\^\^\^\^"):
            self.trace.sql("SELECT nmae FROM slice")
        with self.assertRaisesRegex(tracescape.TraceError, "missing.json"):
            tracescape.open(FOLDER / "missing.json")
        for wrong in [
            {"name": "prof"},
            {"name": "profile", "merge_phases": True},
            {"name": "gpu", "end": "3"},
        ]:
            self.assertRaises(ValueError, self.trace.analyze, **wrong)

    def test_other_threads_run_meanwhile_and_ctrl_c_stops_a_query(self):
        # The timer's thread needs the GIL.
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, self.trace.sql, ENDLESS)
        before = time.process_time()
        time.sleep(0.5)
        self.assertLess(time.process_time() - before, 0.25)

    def test_show_starts_the_window_on_the_range(self):
        stand_in = FOLDER / "window"
        stand_in.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >{FOLDER}/arguments')
        stand_in.chmod(0o755)
        trace = tracescape.open(self.path, roles=["wait:name=a b"])
        with mock.patch.dict(os.environ, TRACESCAPE=str(stand_in)):
            trace.show("1ms", 2_000_000).wait()
        arguments = (FOLDER / "arguments").read_text().splitlines()
        self.assertLessEqual(
            {"--from=1000000ns", "--to=2000000ns", "--role=wait:name=a b", str(self.path)}, set(arguments)
        )
        # The real one takes them, and gets as far as the display.
        bare = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
        window = subprocess.run(
            [os.environ["TRACESCAPE"], *arguments], env=bare, check=False, capture_output=True, text=True
        )
        self.assertIn("display", window.stderr)

    def test_the_example_names_the_slowest_operators(self):
        self.assertLessEqual(sum(map(bool, EXAMPLE.read_text().splitlines())), 10)
        lines = subprocess.run(
            [sys.executable, EXAMPLE, self.path], check=True, capture_output=True, text=True
        ).stdout.splitlines()
        on_host = max(
            ask("analyze", "profile", self.path, "--filter=cat=cpu_op")["names"],
            key=lambda own: own["self_ns"],
        )
        self.assertIn(on_host["name"], lines[1])
        self.assertIn(ask("analyze", "gpu", self.path)["operators"][0]["name"], lines[11])
