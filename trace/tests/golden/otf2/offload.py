"""Writes the archive `offload` into the working folder. It needs Debian's python3-otf2."""

import otf2
from otf2.enums import LocationType, Paradigm, RegionRole

with otf2.writer.open(".", archive_name="offload", timer_resolution=10**9) as trace:
    known = trace.definitions
    process = known.location_group("solver", system_tree_parent=known.system_tree_node("node"))
    main = known.region("main")
    gate = known.region("gate", region_role=RegionRole.IMPLICIT_BARRIER, paradigm=Paradigm.OPENMP)
    fetch = known.region("fetch", region_role=RegionRole.DATA_TRANSFER, paradigm=Paradigm.OPENACC)
    saxpy = known.region("saxpy", paradigm=Paradigm.CUDA)

    thread = trace.event_writer("Master thread", group=process)
    thread.enter(0, main)
    for region, start, end in [(gate, 10, 40), (fetch, 50, 60)]:
        thread.enter(start, region)
        thread.leave(end, region)
    thread.leave(100, main)
    for name, start, end in [("CUDA[0:7]", 10, 60), ("CUDA[0:8]", 30, 80)]:
        stream = trace.event_writer_from_location(
            known.location(name, type=LocationType.ACCELERATOR_STREAM, group=process)
        )
        stream.enter(start, saxpy)
        stream.leave(end, saxpy)
