"""Measure how well memkit finds labelled notes: python tests/bench/recall.py FOLDER

FOLDER holds <set>/<haystack>/notes/*.md and, beside notes/, queries.jsonl with "query", "relevant" (file
names) and "kind". Where there is also an unrelated.jsonl, the prompt hook's recall and silence are measured.
"""

import argparse
import json
import os
import random
import re
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from pathlib import Path

from memkit import Memory
from memkit.search.recall import for_prompt
from memkit.search.words import STOP

SMALL_STORE, SMALL_STORES = 20, 10


def load(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def store(root, notes):
    """A store holding these notes. One that is there already is kept, with its vectors."""
    if not root.exists():
        (root / "memory").mkdir(parents=True)
        for note in notes:
            shutil.copy(note, root / "memory")
    return Memory(root)


def bm25(notes):
    """The baseline: FTS5's BM25 over whole notes, with Porter stems and without stop words."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(name UNINDEXED, text, tokenize='porter unicode61')")
    db.executemany("INSERT INTO notes VALUES (?, ?)", ((n.name, n.read_text("utf-8")) for n in notes))

    def search(query):
        words = [word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP]
        match = " OR ".join(f'"{word}"' for word in words) or '""'
        return [row[0] for row in db.execute("SELECT name FROM notes(?) ORDER BY rank LIMIT 5", [match])]

    return search


def engine(memory, name):
    return lambda query: [hit.path.name for hit in memory.search(query, limit=5, engine=name)]


def recall(memory, prompt):
    """What the prompt hook would offer."""
    view = memory.view()
    return view.consult(lambda catalog: for_prompt(catalog, prompt, where=view.nearby, skip=set()))


def offers(memory, queries, unrelated):
    """For each measure of the prompt hook, whether each prompt was handled rightly."""
    memory.search("anything")  # The hook does not wait for an index.
    for query in queries:
        offered = {hit.path.name for hit in recall(memory, query["query"])}
        yield "right note offered", bool(offered & set(query["relevant"]))
    for query in unrelated:
        yield f"silent on {query['kind']}", not recall(memory, query["query"])


def share(marks):
    return f"{sum(marks) / len(marks):.3f}"


def table(heads, rows):
    for row in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(row)} |")
    print()


def measure(folder, scratch, model):
    ranks, hook = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for labels in sorted(folder.glob("*/*/queries.jsonl")):
        haystack, queries = labels.parent, load(labels)
        name, notes = haystack.parent.name, sorted(haystack.glob("notes/*.md"))
        root = scratch / name / haystack.name
        memory = store(root, notes)
        engines = {"BM25": bm25(notes), "index": engine(memory, "index")}
        if model:
            (root / "memkit").mkdir(exist_ok=True)
            (root / "memkit/config.toml").write_text(f"model = {json.dumps(model)}\n")
            memory.download_model()
            engines["semantic"] = engine(memory, "semantic")
        for label, search in engines.items():
            ranks[name][label] += [[n in q["relevant"] for n in search(q["query"])] for q in queries]
        if (haystack / "unrelated.jsonl").exists():
            unrelated = load(haystack / "unrelated.jsonl")
            prompts = [query for query in queries if query["kind"] in ("prompt", "question")]
            for what, right in offers(memory, prompts, unrelated):
                hook[name, f"{len(notes):,}", what].append(right)
            for seed in range(SMALL_STORES):
                few = random.Random(seed).sample(notes, min(SMALL_STORE, len(notes)))
                own = prompts[seed::SMALL_STORES][: len(few) // 2]
                wanted = {haystack / "notes" / query["relevant"][0] for query in own}
                few = [*wanted, *(note for note in few if note not in wanted)][: len(few)]
                small = store(scratch / name / f"{haystack.name}-small-{seed}", few)
                for what, right in offers(small, own, unrelated):
                    hook[name, str(len(few)), what].append(right)
    return ranks, hook


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--model", help="also measure the semantic engine, with this hub name or full path")
    parser.add_argument("--keep", type=lambda text: Path(text).resolve(), help="keep the stores here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, CLAUDE_CONFIG_DIR=home)
        os.chdir(home)
        ranks, hook = measure(options.folder, options.keep or Path(home), options.model)
    if not ranks:
        parser.error(f"{options.folder} has no <set>/<haystack>/queries.jsonl")
    rows = [
        [name, str(len(engines["index"]))]
        + [" / ".join(share([any(r[:k]) for r in found]) for k in (1, 5)) for found in engines.values()]
        for name, engines in ranks.items()
    ]
    table(["hit@1 / hit@5", "Queries", *next(iter(ranks.values()))], rows)
    rows = [[*key, str(len(marks)), share(marks)] for key, marks in hook.items()]
    table(["Prompt hook", "Notes", "Measure", "Prompts", "Share"], rows)


if __name__ == "__main__":
    main()
