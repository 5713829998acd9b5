"""Search speed beside grep and, if it is on PATH, qmd. Usage: peers.py FOLDER_OF_NOTES [MODEL_FOLDER]"""

import json
import shutil
import sys
from pathlib import Path

from speed import questions
from timing import CLICK, HOOK, MEMKIT, fill, medians, megabytes, once, table, temporary_home

ROUNDS = 41


def by_words(notes):
    keywords, asked = questions(notes, ROUNDS)

    def hook(event, prompt):
        payload = {"hook_event_name": event, "source": "startup", "cwd": "."}
        return lambda n: once(HOOK, json.dumps(payload | {"session_id": f"s{n}", "prompt": prompt(n)}))

    with temporary_home() as root:
        fill(folder := root / "memory", notes, 10_000)
        pasted = (" ".join(asked) * 9000)[:1_000_000]
        builds = {"memkit, first index": once([MEMKIT, "search", "first"])}
        cases = {
            "`grep -rl`": lambda n: once(["grep", "-rl", keywords[n].split()[-1], str(folder)]),
            "memkit, keywords": lambda n: once([MEMKIT, "search", keywords[n]]),
            "memkit, question": lambda n: once([MEMKIT, "search", asked[n]]),
            "memkit, keywords with a filter": lambda n: once([MEMKIT, "search", keywords[n], "--since", "2020"]),
            "memkit, prompt hook": hook("UserPromptSubmit", lambda n: asked[n]),
            "memkit, prompt hook, 1,000 characters": hook("UserPromptSubmit", lambda n: pasted[:1000]),
            "memkit, prompt hook, 1 MB": hook("UserPromptSubmit", lambda n: pasted),
            "memkit, session start hook": hook("SessionStart", lambda n: ""),
        }
        if shutil.which("qmd"):
            builds["qmd, first index"] = once(["qmd", "collection", "add", str(folder), "--name", "notes"])
            cases["qmd, keywords"] = lambda n: once(["qmd", "search", keywords[n]])
            cases["qmd, question"] = lambda n: once(["qmd", "search", asked[n]])
        times = medians(cases, ROUNDS) | builds
    rows = [[name, f"{ms:,.0f}", f"{ms / times['`grep -rl`']:.2f}"] for name, ms in times.items()]
    table(["10,000 notes", "ms", "times grep"], rows)


def by_meaning(notes, model):
    _, asked = questions(notes, ROUNDS)
    with temporary_home() as root:
        fill(root / "memory", notes, 1000)
        (root / "memkit").mkdir()
        (root / "memkit/config.toml").write_text(f"engine = 'semantic'\nmodel = {json.dumps(str(model))}")
        embedding = once([MEMKIT, "model", "download"])
        times = medians({"click": lambda n: once(CLICK), "ours": lambda n: once([MEMKIT, "search", asked[n]])}, 11)
        print(
            f"Semantic search of 1,000 notes: {times['ours']:.0f} ms, {times['ours'] / times['click']:.1f} times click,"
        )
        print(f"{megabytes([MEMKIT, 'search', asked[0]]):.0f} MB; embedding them took {embedding / 1000:.0f} s")


if __name__ == "__main__":
    notes, *model = (Path(argument).absolute() for argument in sys.argv[1:])
    by_words(notes)
    if model:
        by_meaning(notes, *model)
