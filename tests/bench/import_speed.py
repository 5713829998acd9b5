"""Time the import of 10,000 records against `grep -rl`: python tests/bench/import_speed.py FOLDER_OF_NOTES

The records are made of the folder's notes. Every figure is of a whole process, in a temporary home.
"""

import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

RECORDS, TIMES_GREP, MEGABYTES = 10_000, 300, 150
TABLES = """
CREATE TABLE observations(id INTEGER PRIMARY KEY, memory_session_id, project, created_at_epoch,
    type, title, narrative, facts, concepts, files_read, files_modified);
CREATE TABLE session_summaries(id INTEGER PRIMARY KEY, memory_session_id, project, created_at_epoch,
    request, learned, next_steps);
"""


def build(notes: Path, scratch: Path) -> None:
    (scratch / "ltm" / "memories").mkdir(parents=True)
    with closing(sqlite3.connect(scratch / "claude-mem")) as db, db:
        db.executescript(TABLES)
        for n, note in enumerate(islice(cycle(sorted(notes.rglob("*.md"))), RECORDS)):
            text, words = note.read_text("utf-8", "replace"), note.stem.split("-")[3:]
            title, tags = " ".join(words), json.dumps(words[:3])
            row = [n, f"session-{n // 20}", f"project-{n // 20 % 25}", 1_750_000_000_000 + n * 600_000]
            if n % 10:
                row += ["discovery", title, text, json.dumps([title]), tags, '["src/a.py", "b.py"]', f'["src/{n}.py"]']
            else:
                row += [title, text, f"Go on with {title}"]
            table = "observations" if n % 10 else "session_summaries"
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
            head = f'topic: "{title}"\ntags: {tags}\nphase: 0\ndifficulty: 0.6\ncreated_at: "2026-02-01T10:00:00Z"'
            (scratch / "ltm" / "memories" / f"mem_{n:08x}.md").write_text(f"---\n{head}\n---\n{text}", "utf-8")


def measure(command: list[object], home: Path) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    began = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), env=env, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024), output


def main(notes: Path) -> bool:
    met = True
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        build(notes, scratch)
        os.sync()
        for tool in ("claude-mem", "ltm"):
            (home := scratch / f"home-{tool}").mkdir()
            for run in ("first run", "rerun"):
                grep = statistics.median(measure(["grep", "-rl", "webhook", notes], home)[0] for _ in range(9))
                command = [sys.executable, "-m", "memkit", "import", tool, scratch / tool, "--json"]
                seconds, megabytes, output = measure(command, home)
                report = json.loads(output)
                met &= seconds < TIMES_GREP * grep and megabytes < MEGABYTES
                print(
                    f"{tool:10} {run:9} {seconds:5.1f} s = {seconds / grep:3.0f} x grep ({grep * 1000:.0f} ms), "
                    f"{megabytes:.0f} MB, {report['imported']:,} notes written, {len(report['skipped'])} skipped"
                )
    print(f"Under {TIMES_GREP} x grep and {MEGABYTES} MB: {'yes' if met else 'NO'}")
    return met


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]).resolve()))
