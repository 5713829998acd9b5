"""Show what redaction removes from a folder of ordinary notes: python tests/bench/false_alarms.py FOLDER"""

import difflib
import sys
import time
from collections import Counter
from pathlib import Path

from memkit.text.redact import redact


def main(folder: Path) -> None:
    notes = sorted(folder.rglob("*.md"))
    kinds: Counter[str] = Counter()
    touched, size, seconds = 0, 0, 0.0
    for note in notes:
        text = note.read_text(encoding="utf-8", errors="replace")
        began = time.process_time()
        clean, found = redact(text)
        seconds += time.process_time() - began
        size += len(text)
        if found:
            touched += 1
            kinds.update(found)
            changes = difflib.unified_diff(text.split("\n"), clean.split("\n"), n=0)
            lines = [line[1:].strip() for line in list(changes)[2:] if line.startswith("-")]
            print(f"{note.name}: {', '.join(sorted(set(found)))}", *lines[:5], sep="\n    ")
    print(f"\n{touched} of {len(notes)} notes changed, {kinds.total()} removals: {dict(kinds.most_common())}")
    print(f"{size / 1e6 / seconds:.1f} MB/s, {seconds / len(notes) * 1000:.2f} ms a note")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
