"""An open trace."""

from __future__ import annotations

import json
import operator
import os
import shutil
import subprocess
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _tracescape
from ._table import Table

Path = str | os.PathLike[str]
Time = int | str
"""After the trace's start: nanoseconds, or text such as "1.5ms"."""


class TraceWarning(UserWarning):
    """Something was skipped or repaired, or an answer has a caveat."""


def analyses() -> dict[str, str]:
    """The names that `Trace.analyze` takes, each with what it answers."""
    return dict(_tracescape.analyses())


def open(
    paths: Path | Iterable[Path],
    *,
    memory: int | str = "4GiB",
    cache: bool = True,
    time_unit: Literal["s", "ms", "us", "ns"] | None = None,
    roles: Iterable[str] = (),
    clocks: Literal["aligned", "recorded"] = "aligned",
) -> Trace:
    """Opens files, a folder, `host:path` or a web address as one trace. The options are the command line's."""
    files = [os.fspath(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]
    if not files:
        raise ValueError("paths: there is no file to open")
    files = [os.path.abspath(file) if os.path.lexists(file) else os.path.expanduser(file) for file in files]
    rules = [roles] if isinstance(roles, str) else list(roles)
    native = _tracescape.Trace(files, str(memory), cache, time_unit, rules, clocks)
    _warn(native.warnings)
    options = {
        "memory": memory,
        "no_cache": not cache,
        "time_unit": time_unit,
        "role": rules,
        "clocks": clocks,
    }
    return Trace(native, files, _flags(options))


class Trace:
    """What `open` gives."""

    def __init__(self, native: _tracescape.Trace, files: list[str], flags: list[str]) -> None:
        self._native, self._files, self._flags = native, files, flags

    def __repr__(self) -> str:
        return f"<tracescape.Trace of {', '.join(map(repr, self._files))}>"

    @property
    def start_ns(self) -> int:
        """Its first `ts` in SQL."""
        return self._native.start_ns

    def info(self) -> dict[str, Any]:
        """The JSON of `tracescape info`."""
        return dict(json.loads(self._native.info()))

    def sql(self, query: str) -> Table:
        """One SELECT over the tables `slice`, `track`, `flow`, `counter` and `sample`."""
        return Table(self._native.sql(query))

    def analyze(
        self, name: str, *, start: Time = 0, end: Time | None = None, filter: str = "", **options: object
    ) -> dict[str, Any]:
        """The JSON of `tracescape analyze NAME`. An option such as `merge_phases=True` stands for that flag."""
        answer, caveats = self._native.analyze(name, _flags(options), (*_range(start, end), filter))
        _warn(caveats)
        return dict(json.loads(answer))

    def diff(
        self, later: Trace, *, start: Time = 0, end: Time | None = None, filter: str = ""
    ) -> dict[str, Any]:
        """The JSON of `tracescape diff`."""
        return dict(json.loads(self._native.diff(later._native, (*_range(start, end), filter))))

    def show(self, start: Time = 0, end: Time | None = None) -> subprocess.Popen[bytes]:
        """Opens the window on that time, and returns at once. It runs `$TRACESCAPE`, or else `tracescape`."""
        program = shutil.which(os.environ.get("TRACESCAPE") or "tracescape")
        if program is None:
            raise _tracescape.TraceError(
                "the window is the program tracescape: put it on PATH, or set TRACESCAPE"
            )
        first, last = _range(start, end)
        if first > self.info()["end_ns"] - self.start_ns:
            raise ValueError("start lies past the trace's end. From a ts of SQL, subtract start_ns")
        time = _flags({"from": f"{first}ns" if first else None, "to": last and f"{last}ns"})
        # In a session of its own, so that Ctrl+C in Python leaves it open.
        command = [program, *self._flags, *time, "--", *self._files]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, TraceWarning, stacklevel=3)


def _range(start: Time, end: Time | None) -> tuple[int, int | None]:
    def nanos(time: Time) -> int:
        return _tracescape.parse_time(time) if isinstance(time, str) else operator.index(time)

    first, last = nanos(start), None if end is None else nanos(end)
    if first < 0 or (last is not None and last <= first):
        raise ValueError("start must not be negative, and end must be later")
    return first, last


def _flags(options: Mapping[str, object]) -> list[str]:
    """A list repeats its flag, and a tuple is one value with commas."""
    flags = []
    for key, values in options.items():
        flag = "--" + key.replace("_", "-")
        for value in values if isinstance(values, list) else [values]:
            if value is True:
                flags.append(flag)
            elif value is not None and value is not False:
                flags.append(f"{flag}={','.join(map(str, value)) if isinstance(value, tuple) else value}")
    return flags
