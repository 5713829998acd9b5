"""The semantic engine. Most of these need the real model: set MEMKIT_TEST_MODEL to its folder."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from memkit import Memory
from memkit.errors import BadInput, NotFound


@pytest.fixture
def semantic():
    pytest.importorskip("onnxruntime")
    from memkit.search import semantic

    return semantic


@pytest.fixture
def find(semantic, write):
    folder = os.environ.get("MEMKIT_TEST_MODEL") or pytest.skip("MEMKIT_TEST_MODEL is not set")
    write("memkit/config.toml", f"model = '{folder}'\n")
    write("memory/car.md", "# Garage\n\nThe car would not start because its battery was flat.\n")
    write("memory/cake.md", "# Baking\n\nWhisk eggs with sugar, then fold in flour.\n")
    return lambda query, **options: [hit.id for hit in Memory().search(query, engine="semantic", **options)]


def stored(root):
    with closing(sqlite3.connect(root / "memkit/state/cache/vectors.db")) as db:
        return db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def diary(days):
    return "".join(f"On day {day} we walked. {'The path went on and on. ' * 9}\n\n" for day in range(days))


def test_finds_by_meaning_what_shares_no_word(find, memory):
    assert memory.search("vehicle engine trouble") == []
    assert find("vehicle engine trouble") == ["car"]
    assert Memory().search("vehicle engine trouble", engine="semantic")[0].snippet.startswith("The car")
    assert find("dessert recipe") == ["cake"]
    assert find("vehicle engine trouble", tags=("other",)) == []
    assert find("xqzzy plugh") == find("?") == []


def test_an_edit_embeds_only_what_changed_and_vectors_outlive_the_catalog(find, write, root):
    write("memory/diary.md", diary(10))
    find("walk")
    before = stored(root)
    write("memory/diary.md", diary(10).replace("day 4 we walked", "day 4 we went swimming"))
    (root / "memkit/state/cache/notes.db").unlink()
    assert find("swim") == ["diary"]
    assert stored(root) == before + 1


def test_a_note_not_yet_embedded_is_found_by_its_words(find, semantic, write, root):
    write("memory/diary.md", diary(200))
    remarks = []
    memory = Memory(on_remark=remarks.append)
    assert memory.search("walked", engine="semantic")[0].id == "diary"
    assert stored(root) <= semantic.ALLOWANCE
    assert "memkit model download" in remarks.pop()

    memory.download_model(remarks.append)
    memory.search("walked", engine="semantic")
    assert remarks == ["Embedded 3 of 3 notes"]


def test_damaged_vectors_change_nothing(find, write):
    write("memkit/state/cache/vectors.db", "not a database" * 100)
    assert find("vehicle engine trouble") == ["car"]


def test_says_how_to_get_the_model(semantic, memory, write, home):
    with pytest.raises(NotFound, match="memkit model download"):
        memory.search("word", engine="semantic")
    write("memkit/config.toml", "model = './broken'\n")
    write("memkit/broken/model.onnx", "junk")
    write("memkit/broken/tokenizer.json", "junk")
    with pytest.raises(BadInput, match="cannot be loaded"):
        Memory().search("word", engine="semantic")


def test_says_how_to_get_the_extra():
    code = """
import sys
sys.modules["numpy"] = None
from memkit import Memory
from memkit.errors import MemkitError
try:
    Memory().search("word", engine="semantic")
except MemkitError as error:
    print(error)
"""
    [line] = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "[semantic]" in line


def test_vectors_outlive_a_change_of_mode(find, memory, root):
    find("vehicle")
    before = stored(root)
    memory.project("private")
    assert stored(root) == before > 0
