"""A folder with generated traces. TRACESCAPE names the program."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

HOLDER = tempfile.TemporaryDirectory()
FOLDER = Path(HOLDER.name)
os.environ.update(XDG_CONFIG_HOME=str(FOLDER / "config"), TRACESCAPE_CACHE=str(FOLDER / "cache"))


def program(*words):
    return subprocess.run(
        [os.environ["TRACESCAPE"], *map(str, words)], check=True, stdout=subprocess.PIPE
    ).stdout


def ask(*words):
    return json.loads(program(*words, "--json"))


def generated(like, events=60_000):
    path = FOLDER / f"{like}-{events}.tscape"
    if not path.exists():
        program("generate", "--like", like, "--events", events, "--tracks", 8, "-o", path)
    return path
