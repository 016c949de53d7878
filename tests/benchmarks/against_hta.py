"""Times HolisticTraceAnalysis beside `analyze gpu`, and compares their figures.

Usage: against_hta.py TRACESCAPE TRACE...   Each trace is a PyTorch file, or a folder of them.
"""

import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from hta.trace_analysis import TraceAnalysis  # type: ignore[import-not-found]

ROUNDS = 3
# Each GPU's span, compute time and idle time in microseconds, and the percentage of communication that is hidden.
Figures = list[list[float]]


def ours(program: str, trace: Path) -> Figures:
    command = [program, "analyze", "gpu", str(trace), "--json", "--no-cache"]
    gpus: list[dict[str, Any]] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[
        "gpus"
    ]
    return [
        [gpu[key] / 1e3 for key in ("span_ns", "compute_ns", "idle_ns")]
        + [100 * gpu["overlap_ns"] / gpu["communication_ns"]]
        for gpu in gpus
    ]


def theirs(trace: Path) -> Figures:
    files = sorted(trace.iterdir()) if trace.is_dir() else [trace]
    analysis = TraceAnalysis(
        trace_files={rank: str(file.resolve()) for rank, file in enumerate(files)},
        include_last_profiler_step=True,
    )
    times = analysis.get_temporal_breakdown(visualize=False)
    times["overlap"] = analysis.get_comm_comp_overlap(visualize=False)["comp_comm_overlap_pctg"]
    figures: Figures = times[
        ["kernel_time(us)", "compute_time(us)", "idle_time(us)", "overlap"]
    ].values.tolist()
    return figures


def main(program: str, *traces: str) -> None:
    logging.disable()
    # Otherwise it cuts each kernel down to whole microseconds.
    os.environ["HTA_DISABLE_NS_ROUNDING"] = "1"
    for trace in map(Path, traces):
        own_time = peer_time = float("inf")
        for _ in range(ROUNDS):
            start = time.perf_counter()
            own = ours(program, trace)
            middle = time.perf_counter()
            peer = theirs(trace)
            own_time, peer_time = min(own_time, middle - start), min(peer_time, time.perf_counter() - middle)
        pairs = [pair for gpus in zip(own, peer, strict=True) for pair in zip(*gpus, strict=True)]
        difference = max(abs(a - b) / b for a, b in pairs)
        print(
            f"{trace.name}: {own_time:.3f} s against {peer_time:.2f} s, {peer_time / own_time:.0f} times as fast. "
            f"The figures differ by at most {difference:.2%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
