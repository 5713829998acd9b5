"""Crowds, kills, full disks and damaged caches. tests/bench/stress.py does the same at length."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit import Memory

MEMKIT = Path(sys.executable).with_name("memkit")


def test_sixteen_writers_lose_nothing(memory):
    script = "import sys, memkit; m = memkit.Memory(); n = sys.argv[1]; m.backlog.add(f'Item <{n}>')\n"
    script += "m.save('Same title', todo=[n], item=f'<{n}>'); m.backlog.done(f'<{n}>'); assert m.search('title')"
    writers = [subprocess.Popen([sys.executable, "-c", script, str(number)]) for number in range(16)]
    assert [writer.wait() for writer in writers] == [0] * 16
    items = memory.backlog.list()
    assert len(items) == 16 and all(item.status == "done" for item in items)
    assert all(f"<{memory.get(item.notes[0]).section('TODO')[2:]}>" in item.text for item in items)


@pytest.mark.parametrize("edited", [False, True])
def test_a_torn_backlog_is_mended_but_a_hand_edit_wins(memory, write, root, edited):
    old, new = "- [ ] one\n- [ ] three\n", "- [ ] one\n- [ ] two\n- [ ] three\n"
    write("memkit/state/.journal", json.dumps({"BACKLOG.md": [old, new], "settings.json": ["", "{}"]}))
    path = write("BACKLOG.md", "- [ ] mine\n" if edited else new[:19] + old[19:])
    memory.backlog.list()
    assert path.read_text() == ("- [ ] mine\n" if edited else new) and not (root / "settings.json").exists()
    assert not edited or memory.get("interrupted").text == new


def test_a_write_that_does_not_fit_changes_nothing(memory, root):
    memory.backlog.add("First", note=memory.save("Note").id)
    before = {path: path.read_bytes() for path in root.rglob("*.md")}
    for arguments in (["save", "Big", "--todo"], ["save", "--to", "note", "--todo"], ["backlog", "add"]):
        done = subprocess.run(
            [MEMKIT, *arguments, "word " * 190],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    assert {path: path.read_bytes() for path in root.rglob("*.md")} == before and not list(root.rglob(".memkit-tmp*"))


def test_an_edit_of_the_same_size_and_time_shows(memory, write):
    path = write("memory/a.md", "zebra")
    for word in ("okapi", "tapir", "zebra"):
        times = path.stat()
        path.write_text(word)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        assert memory.search(word)


@pytest.mark.parametrize("fault", ["garbage", "cut", "locked", "blocked", "foreign"])
def test_a_faulty_cache_changes_no_answer(memory, root, fault):
    for number in range(30):
        memory.save(f"Note {number}", learned=["zebra " * (number + 1)])
    expected, cache = [hit.id for hit in memory.search("zebra")], root / "memkit/state/cache/notes.db"
    db = sqlite3.connect(cache)
    if fault == "locked":
        db.execute("BEGIN EXCLUSIVE")
    elif fault == "foreign":
        db.execute("DROP TABLE notes")
    elif fault == "blocked":
        shutil.rmtree(cache.parent)
        cache.parent.touch()
    else:
        cache.write_bytes(b"x" * 9000 if fault == "garbage" else cache.read_bytes()[:9000])
    assert [hit.id for hit in memory.search("zebra")] == expected
    db.close()


WORDS = ["zebra", "okapi", "tapir"]
ACTIONS = ["save", "save", "edit", "rename", "delete", "forget", "restore", "prune", "item", "done", "drop the cache"]


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.sampled_from(WORDS)), min_size=6, max_size=14))
def test_any_sequence_agrees_with_a_simple_model(root, write, steps):
    shutil.rmtree(root, ignore_errors=True)
    write("memkit/config.toml", "keep_notes = 2")
    memory, live, aside, items = Memory(), {}, {}, {}
    for number, (action, word) in enumerate(steps):
        id = max(live, default=None)
        if action == "save":
            live[memory.save(f"N{number}x", learned=[word]).id] = word
        elif action == "edit" and id:
            live[id] = word
            write(f"memory/{id}.md", word)
        elif action == "rename" and id:
            (root / f"memory/{id}.md").rename(root / f"memory/R{number}x.md")
            live[f"R{number}x"] = live.pop(id)
        elif action == "delete" and id:
            (root / f"memory/{id}.md").unlink()
            del live[id]
        elif action == "forget" and id:
            aside[memory.forget(id)[0].id] = live.pop(id)
        elif action == "restore" and aside:
            id, live[id] = aside.popitem()
            memory.restore(id)
        elif action == "prune":
            aside |= {line.split()[1]: live.pop(line.split()[1]) for line in memory.prune()}
            assert len(live) <= 2
        elif action == "item":
            items[memory.backlog.add(f"I{number}x").text] = "in progress"
        elif action == "done" and items:
            items[memory.backlog.done(min(items)).text] = "done"
        elif action == "drop the cache":
            shutil.rmtree(root / "memkit/state/cache", ignore_errors=True)
        assert {hit.id for hit in memory.search(word, limit=50)} == {id for id in live if live[id] == word}
    assert {item.text: item.status for item in memory.backlog.list()} == items
    answers = [[(hit.id, hit.score) for hit in memory.search(" ".join(WORDS))]]
    shutil.rmtree(root / "memkit/state/cache", ignore_errors=True)
    assert answers == [[(hit.id, hit.score) for hit in memory.search(" ".join(WORDS))]]


@pytest.mark.parametrize("name", ["starts", "uses"])
def test_damaged_counts_are_passed_over(memory, write, name):
    memory.save("Zebra")
    write(f"memkit/state/{name}.json", '{"starts": 1}')
    assert "Zebra" in memory.context()
