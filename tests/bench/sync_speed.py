"""Time a sync with nothing to do against `git status` plus `git fetch`: python tests/bench/sync_speed.py NOTES"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET, ROUNDS = 5, 21


def main(notes: Path, home: Path) -> None:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / "a")}
    memkit = str(Path(sys.executable).with_name("memkit"))
    git = ["git", "-C", "plain", "-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]

    def timed(*commands: list[str]) -> float:
        began = time.perf_counter()
        for command in commands:
            subprocess.run(command, env=env, cwd=home, check=True, capture_output=True)
        return time.perf_counter() - began

    for copy in ("a", "plain"):
        shutil.copytree(notes, home / copy / "memory")
    timed(*(["git", "init", "--bare", name] for name in ("memkit.git", "plain.git")))
    timed([*git, "init"], [*git, "add", "."], [*git, "commit", "-m", "Notes"])
    timed([*git, "remote", "add", "origin", "../plain.git"], [*git, "push", "origin", "HEAD"])

    first, other = [memkit, "sync", "memkit.git", "--yes"], ["env", f"CLAUDE_CONFIG_DIR={home / 'b'}"]
    print(f"{sum(1 for _ in notes.rglob('*.md')):,} notes")
    print(f"sending all {timed(first):.1f} s, receiving all {timed(other + first):.1f} s")
    timed([*other, memkit, "save", "One more", "--global"])
    print(f"sending one {timed([*other, memkit, 'sync']):.1f} s, receiving one {timed([memkit, 'sync']):.1f} s")

    rounds = [(timed([memkit, "sync"]), timed([*git, "status"], [*git, "fetch"])) for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    print(f"nothing to do {ours * 1000:.0f} ms, git status + git fetch {theirs * 1000:.0f} ms (medians of {ROUNDS})")
    print(f"{ours / theirs:.1f} times; the target is {TARGET}")
    sys.exit(ours > TARGET * theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
