"""Feed memkit's own parsers damaged text, and long repeats that would show a quadratic pattern.

Usage: fuzz.py FOLDER_OF_SAMPLES [SECONDS]. The samples are the .md and .jsonl files below that folder.
"""

import random
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from timing import temporary_home

from memkit import MemkitError, Memory
from memkit.capture import reader
from memkit.capture.compose import compose
from memkit.capture.digest import Digest
from memkit.search import recall
from memkit.text import blocks, edits, header, markdown
from memkit.text.redact import redact

BITS = [
    *"#`-*[]()<>|:\"'\\ \t\r\n&!{},.=/@~_—",
    "```",
    "---\n",
    "- [ ] ",
    "- [x]",
    "<!--",
    "-->",
    "## Done\n",
    "\ufeff",
]
BITS += ["<private>", "password: ", "token=", "://", "[notes](", " — done ", " — on hold: ", "\0", "\u2028", "迁", "😀"]
BITS += ["2026-02-30", "01/02/2026", "null", "\\ud800", "a", "aB", "1", "a/", "- ", "Error: ", "a: ", " (", "\n  ", "é"]


def sections(text):
    edited = edits.edit_section(text, "Fuzz", "- mark", replace=False)
    assert len(edited) > len(text)
    assert blocks.set_block(blocks.set_block(text, "x", "y", ""), "x", "", "") == text
    header.read(header.update(text, {"pinned": True}))
    markdown.points(text)


def note(text):
    memory = Memory()
    (memory.root / "memory/note.md").write_text(text)
    memory.search("the error " + text[:20])
    assert len(memory.context()) <= 4000
    memory.changelog()


def backlog(text):
    memory = Memory()
    (memory.root / "BACKLOG.md").write_text(text)
    items = memory.backlog.list()
    memory.context()
    for item in items[:: len(items) // 2 + 1]:
        assert memory.backlog.done(item.text).status == "done"
    assert memory.backlog.add("fuzz").text == "fuzz"


def query(text):
    memory, view = Memory(), Memory().view()
    memory.search(text)
    view.consult(lambda catalog: recall.for_prompt(catalog, text, where=view.nearby, skip=set()))
    view.consult(lambda catalog: recall.for_error(catalog, text, text, where=view.nearby, skip=set()))


def redaction(text):
    clean, _ = redact(text)
    assert redact(clean) == (clean, [])


def transcript(text):
    (path := Path("transcript.jsonl")).write_text(text)
    digest = Digest()
    reader.read(digest, path)
    draft = compose(digest, text)
    assert not draft or len(draft.body) < 8000


def damaged(text, chance):
    for _ in range(chance.randrange(1, 12)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + "".join(chance.choices(BITS, k=chance.randrange(4))) + text[at + chance.choice([0, 1, 30]) :]
    return text


def survives(parser, text, faults):
    start = time.process_time()
    try:
        with suppress(MemkitError):
            parser(text)
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        faults.setdefault(f"{parser.__name__}: {error!r:.80} at {Path(where.filename).name}:{where.lineno}", text)
    return time.process_time() - start


if __name__ == "__main__":
    folder, seconds = Path(sys.argv[1]).absolute(), float(sys.argv[2]) if sys.argv[2:] else 20
    notes, logs = (
        [p.read_text(errors="replace")[:n] for p in sorted(folder.rglob(s))]
        for s, n in (("*.md", 1500), ("*.jsonl", 60_000))
    )
    chance, faults = random.Random(1), {}
    for parser in (sections, note, backlog, query, redaction, transcript):
        with temporary_home():
            Memory().save("A note about the error", resolved=["Fixed"])
            runs, end = 0, time.monotonic() + seconds
            while time.monotonic() < end:
                sample = chance.choice([*(logs if parser is transcript else notes), *[""] * 100])
                runs += bool(survives(parser, damaged(sample, chance), faults))
            for start in ("", "# ", "- [ ] ", "---\ntags: ["):
                for bit in BITS:
                    text, end = f"{start}{bit * (10_000 // len(bit))}", "x]\n---\n"
                    short = survives(parser, text + end, faults)
                    if short > 0.02 and survives(parser, text + text[len(start) :] * 3 + end, faults) > short * 9:
                        faults[f"{parser.__name__}: quadratic on {start!r} + {bit!r} repeated"] = ""
            print(f"{parser.__name__}: {runs:,} damaged inputs", flush=True)
    for fault, text in faults.items():
        print(fault, repr(text[:300]))
    sys.exit(bool(faults))
