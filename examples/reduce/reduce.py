"""Runs reduce.sql over a folder of per-rank Parquet files."""

import argparse
from pathlib import Path

STEM = r"([^/\\]+)\.parquet$"


def with_duckdb(ranks: str, query: str, output: str) -> None:
    import duckdb

    events = duckdb.read_parquet(f"{ranks}/*.parquet", filename=True)
    events = events.select(f"*, regexp_extract(filename, '{STEM}', 1) AS rank")
    if "role" not in events.columns:
        events = events.select("*, NULL::VARCHAR AS role")
    reduced = events.query("events", query)
    if reduced is None:
        raise SystemExit("reduce.sql must end in a SELECT")
    reduced.write_parquet(output)


def with_spark(ranks: str, query: str, output: str) -> None:
    from pyspark.sql import SparkSession, functions

    # Local mode, unless spark-submit names a cluster.
    spark = SparkSession.builder.appName("reduce").getOrCreate()
    rank = functions.regexp_extract(functions.input_file_name(), STEM, 1)
    events = spark.read.parquet(ranks).withColumn("rank", rank)
    if "role" not in events.columns:
        events = events.withColumn("role", functions.lit(None).cast("string"))
    events.createTempView("events")
    spark.sql(query).write.parquet(output)


def main() -> None:
    engines = {"duckdb": with_duckdb, "spark": with_spark}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", help="the folder")
    parser.add_argument("output", help="a file for DuckDB, a new folder for Spark")
    parser.add_argument("--engine", choices=engines, default="duckdb")
    parser.add_argument("--bin-ns", type=int, default=10_000_000, help="shorter slices are merged")
    arguments = parser.parse_args()
    query = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8").format(bin_ns=arguments.bin_ns)
    engines[arguments.engine](arguments.ranks, query, arguments.output)


if __name__ == "__main__":
    main()
