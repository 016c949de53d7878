"""Writes the traces beside it with the `perfetto` package.

One seeded program is written in each of the format's styles, and as Chrome JSON to compare with.
`features.pftrace` has what Chrome JSON has no words for.
"""

import json
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket

Packet = dict[str, Any]

BEGIN, END, INSTANT, COUNTER, STATE = 1, 2, 3, 4, 5
MONOTONIC, BOOTTIME = 3, 6
CLEARED, NEEDS_STATE = 1, 2
MARKER = bytes.fromhex("82477a76b28d42ba81dc33326d57a079")
PID, TIDS, LOAD = 7, [7, 8, 9], 100
NAMES = ["solve", "exchange", "räkna", "行列"]


@dataclass
class Mark:
    micros: int
    tid: int
    kind: int
    name: str = ""
    size: int = 0
    flow_out: int = 0
    flow_in: int = 0


def program() -> list[Mark]:
    """Each step of a thread starts a flow that ends in the next thread's next step."""
    chance = random.Random(1)
    marks = []
    for step in range(12):
        for nth, tid in enumerate(TIDS):
            start, own = 5_000 + 100 * step + chance.randrange(20), 1 + 3 * step + nth
            before = own - 3 - nth + (nth - 1) % 3 if step else 0
            marks += [
                Mark(start, tid, BEGIN, "step", flow_out=own if step < 11 else 0),
                Mark(start + 10, tid, BEGIN, chance.choice(NAMES), chance.randrange(1, 999), flow_in=before),
                Mark(start + 20, tid, INSTANT, "tick"),
                Mark(start + 30 + chance.randrange(20), tid, END),
                Mark(start + 70, tid, END),
            ]
        marks.append(Mark(5_095 + 100 * step, TIDS[0], COUNTER, size=chance.randrange(50)))
    return marks


def chrome(marks: list[Mark]) -> Iterator[Packet]:
    yield {"ph": "M", "pid": PID, "name": "process_name", "args": {"name": "solver"}}
    for tid in TIDS:
        yield {"ph": "M", "pid": PID, "tid": tid, "name": "thread_name", "args": {"name": f"worker {tid}"}}
    for mark in marks:
        event: Packet = {"ph": " BEiC"[mark.kind], "pid": PID, "tid": mark.tid, "ts": mark.micros}
        if mark.kind == COUNTER:
            event |= {"name": "load", "args": {"value": mark.size}}
        elif mark.name:
            event |= {"name": mark.name, "cat": "work", "args": {"size": mark.size} if mark.size else {}}
        if mark.flow_in or mark.flow_out:
            event |= {
                "bind_id": mark.flow_in or mark.flow_out,
                "flow_in" if mark.flow_in else "flow_out": True,
            }
        yield event


def descriptors() -> list[Packet]:
    tracks: list[Packet] = [
        {"uuid": tid, "thread": {"pid": PID, "tid": tid, "thread_name": f"worker {tid}"}} for tid in TIDS
    ]
    tracks.append({"uuid": LOAD, "parent_uuid": 1, "name": "load", "counter": {}})
    tracks.append({"uuid": 1, "process": {"pid": PID, "process_name": "solver"}})
    return [{"track_descriptor": track} for track in tracks]


def track_event(mark: Mark) -> Packet:
    if mark.kind == COUNTER:
        return {"type": COUNTER, "track_uuid": LOAD, "counter_value": mark.size}
    event: Packet = {"type": mark.kind, "track_uuid": mark.tid}
    if mark.name:
        event |= {"name": mark.name, "categories": ["work"]}
    if mark.size:
        event["debug_annotations"] = [{"name": "size", "int_value": mark.size}]
    event["flow_ids"] = [mark.flow_out] if mark.flow_out else []
    event["terminating_flow_ids"] = [mark.flow_in] if mark.flow_in else []
    return event


def plain(marks: list[Mark]) -> list[Packet]:
    return [
        {"timestamp": 1000 * mark.micros, "trusted_packet_sequence_id": 1, "track_event": track_event(mark)}
        for mark in marks
    ]


def incremental(marks: list[Mark]) -> Iterator[Packet]:
    """As the SDK writes: a sequence a thread, ids for texts, and microseconds since the last packet.

    The monotonic clock is 3 ms behind the trace's, and 2.5 ms from step 6 on.
    """
    for boot, monotonic in [(4_000, 1_000), (5_599, 3_099)]:
        clocks = [(BOOTTIME, 1000 * boot), (MONOTONIC, 1000 * monotonic)]
        yield {"clock_snapshot": {"clocks": [{"clock_id": id, "timestamp": time} for id, time in clocks]}}
    yield from descriptors()
    latest: dict[int, int] = {}
    ids: dict[int, dict[str, int]] = {}
    for mark in marks:
        packet: Packet = {"trusted_packet_sequence_id": mark.tid}
        now = mark.micros - (3_000 if mark.micros < 5_599 else 2_500)
        # Thread 9 starts afresh with each step, so its ids change their meanings.
        if mark.tid not in latest or (mark.tid, mark.name) == (9, "step"):
            latest[mark.tid], ids[mark.tid] = now - 1, {}
            own = {"clock_id": 64, "timestamp": now - 1, "is_incremental": True, "unit_multiplier_ns": 1000}
            yield packet | {
                "sequence_flags": CLEARED,
                "clock_snapshot": {"clocks": [{"clock_id": MONOTONIC, "timestamp": 1000 * (now - 1)}, own]},
                "trace_packet_defaults": {
                    "timestamp_clock_id": 64,
                    "track_event_defaults": {"track_uuid": mark.tid},
                },
                "interned_data": {
                    "event_categories": [{"iid": 1, "name": "work"}],
                    "debug_annotation_names": [{"iid": 1, "name": "size"}],
                },
            }
        event, known = track_event(mark), ids[mark.tid]
        if mark.kind != COUNTER:
            del event["track_uuid"]
        if mark.name:
            if mark.name not in known:
                known[mark.name] = len(known) + 1
                packet["interned_data"] = {"event_names": [{"iid": len(known), "name": mark.name}]}
            del event["name"], event["categories"]
            event |= {"name_iid": known[mark.name], "category_iids": [1]}
            event["debug_annotations"] = [{"name_iid": 1, "uint_value": mark.size}] if mark.size else []
        yield packet | {
            "sequence_flags": NEEDS_STATE,
            "timestamp": now - latest[mark.tid],
            "track_event": event,
        }
        latest[mark.tid] = now


def legacy(marks: list[Mark]) -> Iterator[Packet]:
    """As Chrome wrote before there were tracks."""
    yield {"process_descriptor": {"pid": PID, "process_name": "solver"}}
    latest = dict.fromkeys(TIDS, 4_000)
    for tid in TIDS:
        thread = {"pid": PID, "tid": tid, "thread_name": f"worker {tid}", "reference_timestamp_us": 4_000}
        yield {
            "trusted_packet_sequence_id": tid,
            "incremental_state_cleared": True,
            "thread_descriptor": thread,
        }
    for mark in marks:
        old: Packet = {"phase": ord(" BEIC"[mark.kind])}
        if mark.flow_in or mark.flow_out:
            old |= {"bind_id": mark.flow_in or mark.flow_out, "flow_direction": 1 if mark.flow_in else 2}
        event: Packet = {"timestamp_delta_us": mark.micros - latest[mark.tid], "legacy_event": old}
        if mark.kind == COUNTER:
            event |= {"name": "load", "debug_annotations": [{"name": "value", "int_value": mark.size}]}
        elif mark.name:
            size = [{"name": "size", "nested_value": {"int_value": mark.size}}] if mark.size else []
            event |= {"name": mark.name, "categories": ["work"], "debug_annotations": size}
        yield {"trusted_packet_sequence_id": mark.tid, "track_event": event}
        latest[mark.tid] = mark.micros


def features() -> Iterator[Packet]:
    def at(time: int, track: int, kind: int, **fields: Any) -> Packet:
        return {"timestamp": time, "track_event": {"type": kind, "track_uuid": track, **fields}}

    def old(time: int, phase: str, name: str, **fields: Any) -> Packet:
        return at(time, 2, 0, name=name, legacy_event={"phase": ord(phase), **fields})

    tracks: list[Packet] = [
        {"uuid": 1, "process": {"pid": 5, "cmdline": ["./server", "--fast"]}},
        {"uuid": 2, "thread": {"pid": 5, "tid": 6}},
        {"uuid": 3, "parent_uuid": 1, "name": "requests"},
        {"uuid": 4, "parent_uuid": 1, "static_name": "requests"},
        {"uuid": 10, "name": "GPU 0"},
        {"uuid": 11, "parent_uuid": 10, "name": "copies", "sibling_order_rank": 2},
        {"uuid": 12, "parent_uuid": 10, "name": "kernels", "sibling_order_rank": 1},
        {"uuid": 13, "parent_uuid": 12, "name": "warps"},
        {
            "uuid": 20,
            "parent_uuid": 1,
            "name": "sent",
            "counter": {"is_incremental": True, "unit_multiplier": 8},
        },
        {"uuid": 21, "parent_uuid": 2, "name": "ratio", "counter": {}},
        {"uuid": 30, "name": "mode", "state": {}},
    ]
    yield from ({"track_descriptor": track} for track in tracks)
    site = {"iid": 1, "file_name": "main.cc", "function_name": "Run", "line_number": 12}
    yield {
        "interned_data": {
            "source_locations": [site],
            "debug_annotation_string_values": [{"iid": 1, "str": b"hi"}],
        }
    }
    annotations = [
        {"name": "ok", "bool_value": True},
        {"name": "far", "double_value": float("inf")},
        {"name": "this", "pointer_value": 255},
        {"name": "word", "string_value_iid": 1},
        {
            "name": "grid",
            "dict_entries": [{"name": "xs", "array_values": [{"int_value": -1}, {"string_value": '"'}]}],
        },
        {"name": "old", "legacy_json_value": '{"a": 1}'},
    ]
    yield at(
        0, 2, BEGIN, name="run", categories=["a", "b"], source_location_iid=1, debug_annotations=annotations
    )
    yield at(9_000, 2, END, debug_annotations=[{"name": "status", "int_value": 0}], flow_ids=[2])
    yield from [at(10, 3, BEGIN, name="get"), at(20, 4, BEGIN, name="put"), at(30, 3, END), at(40, 4, END)]
    yield from [at(50, 11, BEGIN, name="up", flow_ids=[1]), at(60, 11, END)]
    yield from [at(60, 12, BEGIN, name="gemm", flow_ids=[1]), at(70, 13, INSTANT, name="stall", flow_ids=[1])]
    yield from [at(1, 20, COUNTER, counter_value=2), at(2, 20, COUNTER, counter_value=3)]
    yield at(
        3, 2, INSTANT, name="probe", extra_double_counter_track_uuids=[21], extra_double_counter_values=[0.5]
    )
    yield from [at(5, 30, STATE, name="idle"), at(25, 30, STATE), at(15, 30, STATE, name="busy")]
    yield from [old(1_000, "X", "parse", duration_us=2), old(1_500, "s", "hand over", unscoped_id=1)]
    yield from [
        old(4_000, "X", "draw", duration_us=1, tid_override=9),
        old(3_900, "f", "hand over", unscoped_id=1, tid_override=9),
    ]
    yield from [old(100, "b", "load", local_id=1), old(200, "e", "load", local_id=1), old(300, "P", "sample")]
    yield at(9_500, 0, INSTANT, name="done", terminating_flow_ids=[2])
    yield from [{"ftrace_events": {"cpu": 0}}, {"ftrace_events": {"cpu": 1}}, {"power_rails": {}}]


def encoded(packets: list[Packet]) -> bytes:
    return bytes(Trace(packet=[TracePacket(**packet) for packet in packets]).SerializeToString())


def main() -> None:
    marks, folder = program(), Path(__file__).parent
    packets = list(incremental(marks))
    parts = [zlib.compress(encoded(packets[start : start + 50])) for start in range(0, len(packets), 50)]
    events = plain(marks)
    traces = {
        "plain": [*descriptors(), *events[:96], {"synchronization_marker": MARKER}, *events[96:]],
        "described-last": events + descriptors(),
        "incremental": packets,
        "compressed": [{"compressed_packets": part} for part in parts],
        "legacy": list(legacy(marks)),
        "features": list(features()),
    }
    for name, trace in traces.items():
        (folder / f"{name}.pftrace").write_bytes(encoded(trace))
    lines = (json.dumps(event, separators=(",", ":")) for event in chrome(marks))
    (folder / "expected.json").write_text("[" + ",".join(lines) + "]\n")


if __name__ == "__main__":
    main()
