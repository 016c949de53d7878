"""Writes the tables beside it: the same slices by each engine, and as Chrome JSON to compare with.

Needs duckdb, pandas, polars, pyarrow and pyspark.
"""

import json
import os
import random
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

RANKS = [2, 9, 10]


def slices() -> list[dict[str, Any]]:
    """Shuffled, in whole milliseconds so that every type holds them. The last never ends."""
    chance = random.Random(1)
    rows = [
        {
            "name": chance.choice(["solve", "solve again", "räkna", 'say "a, b"']),
            "start_ms": 10 * step + chance.randrange(3),
            "duration_ms": None if step == 149 else chance.randrange(1, 40),
            "device": f"rank {chance.choice(RANKS)}",
            "size": chance.choice([None, 7, -8, 4096]),
        }
        for step in range(150)
    ]
    chance.shuffle(rows)
    return rows


def write_chrome(rows: list[dict[str, Any]]) -> None:
    events: list[dict[str, Any]] = []
    for rank in RANKS:
        about = {"ph": "M", "pid": f"rank {rank}", "tid": 0}
        events.append(about | {"name": "process_name", "args": {"name": f"rank {rank}"}})
        events.append(about | {"name": "process_sort_index", "args": {"sort_index": rank}})
        events.append(about | {"name": "thread_name", "args": {"name": "main"}})
    for row in rows:
        event = {"ph": "X", "name": row["name"], "pid": row["device"], "tid": 0, "ts": 1000 * row["start_ms"]}
        event |= {"dur": 1000 * row["duration_ms"]} if row["duration_ms"] else {}
        events.append(event | ({"args": {"size": row["size"]}} if row["size"] else {}))
    Path("expected.json").write_text("[" + ",\n".join(map(json.dumps, events)) + "]\n")


def write_duckdb(table: pa.Table) -> None:
    database = duckdb.connect()
    database.register("slices", table)
    for file, times, options in [
        ("duckdb.parquet", '(start_ms / 1000)::DECIMAL(9, 3) "Start_S", duration_ms::INT "DURATION_MS"', ""),
        (
            "duckdb-v2.parquet",
            "make_timestamp(start_ms * 1000) AS start, to_milliseconds(duration_ms) duration",
            "(PARQUET_VERSION v2, COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 0)",
        ),
        ("duckdb.csv", "start_ms / 1000 start_s, (start_ms + duration_ms) / 1000 end_s", ""),
    ]:
        database.execute(f"COPY (SELECT size, {times}, device, name FROM slices) TO '{file}' {options}")


def write_frames(rows: list[dict[str, Any]], table: pa.Table) -> None:
    frame = pd.DataFrame(rows).astype({"name": "category", "start_ms": "uint32"})
    frame.to_parquet("pandas.parquet", compression="gzip", row_group_size=60)
    frame.to_csv("pandas.csv", index=False)
    pl.DataFrame(rows).cast({"duration_ms": pl.Float32}).write_parquet("polars.parquet")
    start = pa.array([Decimal(row["start_ms"]) * 10**6 for row in rows], pa.decimal128(30, 2))
    pq.write_table(
        table.drop_columns("start_ms").append_column("start_ns", start),
        "pyarrow.parquet",
        compression="none",
        data_page_version="2.0",
        use_dictionary=False,
        column_encoding={"name": "DELTA_BYTE_ARRAY", "device": "DELTA_LENGTH_BYTE_ARRAY"},
    )
    nested = {"name": ["a"], "start_ns": [1], "end_ns": [3], "grid": [{"x": 4, "y": None}], "shape": [[1, 2]]}
    pq.write_table(pa.table(nested), "nested.parquet")
    pq.write_table(table.drop_columns("start_ms").slice(0, 2), "no-start.parquet")
    pq.write_table(table.slice(0, 0), "no-rows.parquet")


def write_durations(rows: list[dict[str, Any]]) -> None:
    """Times in the types that each engine has for them, under names that give no unit or a wrong one."""
    frame = pd.DataFrame(rows)
    lengths = pd.to_timedelta(frame.pop("duration_ms"), unit="ms")
    frame["start"] = pd.to_timedelta(frame.pop("start_ms"), unit="ms")
    frame.assign(duration=lengths).to_csv("pandas-timedelta.csv", index=False)
    frame.assign(duration_s=lengths.astype("timedelta64[ms]")).to_parquet("pandas-timedelta.parquet")
    typed = pl.DataFrame(rows).with_columns(
        start=pl.duration(milliseconds="start_ms", time_unit="ns"),
        duration=pl.duration(milliseconds="duration_ms", time_unit="us"),
    )
    typed.drop("start_ms", "duration_ms").write_parquet("polars-duration.parquet")
    database = duckdb.connect()
    database.register("slices", pa.Table.from_pylist(rows))
    times = "make_timestamp(start_ms * 1000) AS start, to_milliseconds(duration_ms) duration"
    database.execute(f"COPY (SELECT name, {times}, device, size FROM slices) TO 'duckdb-interval.csv'")


def write_spark() -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
    frame = spark.read.parquet("pandas.parquet").repartition(2)
    frame = frame.selectExpr("name", "timestamp_millis(start_ms) start", "duration_ms", "device", "size")
    frame.write.parquet("spark", mode="overwrite")
    spark.stop()


def write_bomb() -> None:
    """Six million counter samples, all alike."""
    row = {"kind": "counter", "name": "n", "start_ns": 0, "value": 0}
    table = pa.table({name: pa.repeat(value, 6_000_000) for name, value in row.items()})
    pq.write_table(table, "bomb.parquet", row_group_size=1 << 23, max_rows_per_page=1 << 23)


def main() -> None:
    os.chdir(Path(__file__).parent)
    rows = slices()
    table = pa.Table.from_pylist(rows)
    write_chrome(rows)
    write_duckdb(table)
    write_frames(rows, table)
    write_durations(rows)
    write_spark()
    write_bomb()


if __name__ == "__main__":
    main()
