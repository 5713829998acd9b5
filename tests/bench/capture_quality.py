"""Score captured notes against labelled facts: python tests/bench/capture_quality.py FOLDER [--notes]

FOLDER holds transcripts and a facts.jsonl with `file`, `worth` and `facts` for each. A fact is kept when
the note holds any one of its literals, which rewards length, so sizes are printed beside the score.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from memkit.capture import reader
from memkit.capture.compose import compose
from memkit.capture.digest import Digest


def digested(path: Path) -> Digest:
    digest = Digest()
    reader.read(digest, path)
    return digest


def parse_only(path: Path) -> None:
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)


def best_time(work: Callable[[Path], object], paths: list[Path]) -> float:
    times = []
    for _ in range(9):
        began = time.process_time()
        for path in paths:
            work(path)
        times.append(time.process_time() - began)
    return min(times)


def main(folder: Path, show_notes: bool) -> None:
    labels = [json.loads(line) for line in (folder / "facts.jsonl").read_text(encoding="utf-8").splitlines()]
    sizes, kept, total, wrong = [], 0, 0, 0
    for label in labels:
        draft = compose(digested(folder / label["file"]))
        note = f"# {draft.title}\n{draft.body}" if draft else ""
        missed = [fact for fact in label["facts"] if not any(x.lower() in note.lower() for x in fact["any"])]
        total += len(label["facts"])
        kept += len(label["facts"]) - len(missed)
        wrong += label["worth"] not in (None, bool(draft))
        sizes += [len(note)] if draft else []
        name, title = Path(label["file"]).name[:14], draft.title if draft else "(no note)"
        print(f"{name:14}  worth: {label['worth']!s:5}  {len(note):5}  {title}")
        for fact in missed:
            print(f"    missed {fact['kind']}: {fact['what']}")
        if show_notes:
            print(note)
    print(f"\nfacts kept: {kept} of {total} ({kept / total:.0%}); wrong about worth: {wrong} of {len(labels)}")
    print(f"title and body: median {statistics.median(sizes):.0f}, longest {max(sizes)} characters")
    paths = [folder / label["file"] for label in labels]
    bare = best_time(parse_only, paths)
    reading, whole = best_time(digested, paths), best_time(lambda path: compose(digested(path)), paths)
    print(f"time over bare json.loads: reading {reading / bare:.1f}x, with composing {whole / bare:.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--notes" in sys.argv)
