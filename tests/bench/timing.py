"""What the benchmarks share: a throw-away home, and timing whole processes side by side."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

MEMKIT = str(Path(sys.executable).with_name("memkit"))
HOOK = [sys.executable, "-EP", "-m", "memkit", "hook"]
CLICK = [sys.executable, "-c", "import click"]


@contextmanager
def temporary_home():
    """Yields the store's root. The working directory is a project folder beside it."""
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("CLAUDE", "MEMKIT"))]:
            del os.environ[name]
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=f"{home}/.claude")
        Path(home, ".claude/memory").mkdir(parents=True)
        Path(home, "work").mkdir()
        os.chdir(Path(home, "work"))
        try:
            yield Path(home, ".claude")
        finally:
            settle()
            os.chdir("/")


def fill(folder, notes, count):
    """Copy `count` notes, spread over the source; beyond its size, they repeat under other names."""
    sources = sorted(Path(notes).glob("*.md"))
    for number in range(count):
        lap, index = divmod(number * max(len(sources), count) // count, len(sources))
        shutil.copyfile(sources[index], folder / f"{sources[index].stem}{f'-copy{lap}' if lap else ''}.md")


def settle():
    """Wait for the detached children of hooks, so that they do not slow what is timed next."""

    def is_child(process):
        try:
            ours = f"HOME={os.environ['HOME']}\0".encode() in (process / "environ").read_bytes()
            return ours and b"memkit\0hook" in (process / "cmdline").read_bytes()
        except OSError:
            return False

    while any(map(is_child, Path("/proc").glob("[0-9]*"))):
        time.sleep(0.01)


def once(command, stdin=""):
    """The milliseconds of one whole process. Its output is read, since grep stops early for /dev/null."""
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin.encode(), capture_output=True)
    elapsed = (time.perf_counter() - start) * 1000
    if done.returncode > (command[0] == "grep"):
        raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    if command == HOOK:
        settle()
    return elapsed


def megabytes(command):
    """A process's peak memory, measured from a small parent so that ours does not count."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True, check=True);"
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", script, *command])) / 1024


def medians(cases, rounds):
    """Take turns through the cases, so that a busy moment slows all alike. A case is `round -> ms`."""
    times = {name: [] for name in cases}
    for round in range(rounds):
        for name, case in cases.items():
            times[name].append(case(round))
    return {name: statistics.median(values) for name, values in times.items()}


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
