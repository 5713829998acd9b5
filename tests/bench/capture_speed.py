"""Time the capture hooks and backfill. Usage: capture_speed.py FOLDER_OF_TRANSCRIPTS"""

import json
import shutil
import sys
import time
import uuid
from pathlib import Path

from timing import CLICK, HOOK, MEMKIT, medians, megabytes, once, table, temporary_home

PARSE = (
    "import glob, json, sys\nfor p in glob.glob(sys.argv[1] + '/*/*.jsonl'):\n for l in open(p, 'rb'): json.loads(l)"
)


def hooks(lines, size):
    with temporary_home() as root:
        path = root / "transcript.jsonl"
        with path.open("wb") as file:
            while file.tell() < size:
                file.writelines(line for line in lines if file.tell() < size)

        def send(event, session, grow=False):
            if grow:
                with path.open("ab") as file:
                    file.writelines(lines[:20])
            payload = {"hook_event_name": event, "session_id": session, "transcript_path": str(path), "cwd": "."}
            return once(HOOK, json.dumps(payload))

        def whole_turn(n):
            start = time.perf_counter()
            send("Stop", "known", grow=True)
            return (time.perf_counter() - start) * 1000

        unread = send("Stop", "known")
        cases = {"import click": lambda n: once(CLICK), "a turn, with its detached child": whole_turn}
        cases |= {
            event: lambda n, e=event: send(e, "known", grow=True) for event in ("Stop", "PostCompact", "SessionEnd")
        }
        return medians(cases, 9) | {"Stop, all of it unread": unread}


def backfill(sources, copies):
    with temporary_home() as root:
        for copy in range(copies):
            (folder := root / f"projects/p{copy}").mkdir(parents=True)
            for source in sources:
                shutil.copyfile(source, folder / f"{uuid.uuid4()}.jsonl")
        size = sum(path.stat().st_size for path in root.glob("projects/*/*")) / 1e6
        bare, ours = once([sys.executable, "-c", PARSE, str(root / "projects")]), once([MEMKIT, "capture", "--all"])
        again = once([MEMKIT, "capture", "--all"])
        for name in ("memory", "memkit"):
            shutil.rmtree(root / name)
        peak = megabytes([MEMKIT, "capture", "--all"])
        print(f"Backfill of {len(sources) * copies} transcripts, {size:.0f} MB: {ours:,.0f} ms, {peak:.0f} MB peak;")
        print(f"json.loads alone {bare:,.0f} ms ({ours / bare:.1f} times); a rerun {again:,.0f} ms")


if __name__ == "__main__":
    sources = sorted(Path(sys.argv[1]).absolute().rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    lines = [line + b"\n" for line in sources[-1].read_bytes().splitlines()]
    small, large = hooks(lines, 100_000), hooks(lines, 200_000_000)
    table(["ms", "100 KB", "200 MB"], [[name, f"{small[name]:.0f}", f"{large[name]:.0f}"] for name in small])
    backfill(sources, 40)
