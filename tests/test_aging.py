"""The trash, the archive and the banks."""

import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit import BadInput, Memory, NotFound


def ago(days):
    return dt.date.today() - dt.timedelta(days)


def test_forget_and_restore(memory, write):
    path = write("memory/sub/a.md", b"zebra \xff\r\n")
    with pytest.raises(NotFound):
        memory.forget("sub/a", "nothing")
    memory.forget("sub/a")
    assert not memory.search("zebra")
    write("memory/sub/a.md", "another")
    [back] = memory.restore("sub/a")
    assert back.read_bytes() == b"zebra \xff\r\n" and path.read_text() == "another" and not memory.trash.list()


def test_after_trash_empty_no_byte_remains(run, memory, root, hook):
    memory.save("Stays", learned=["ordinary"])
    memory.backlog.add("Item", note=memory.save("Quokka plan", learned=["xylophone quokka"]).id)
    memory.show("quokka")
    assert hook("UserPromptSubmit", prompt="what about the xylophone quokka plan?")
    run("forget", "quokka")
    run("trash", "empty")
    for path in filter(lambda path: path.is_file(), root.rglob("*")):
        assert not any(word in path.read_bytes().lower() + path.name.encode() for word in (b"quokka", b"xylophon"))
    assert memory.search("ordinary")


def test_pruning_notes_and_done_items(memory, write):
    write("memkit/config.toml", "keep_notes = 3\n")
    for day in range(1, 6):
        memory.save(f"Zebra {day}", date=f"2020-01-0{day}")
    memory.pin("zebra-1")
    old = f"- [x] Okapi (~/work) — done {ago(31)}\n  - [x] child\n"
    backlog = write("BACKLOG.md", before := f"## Done\n- [x] Recent — done {ago(29)}\n{old}- [x] Undated\n")
    assert len(memory.prune(dry_run=True)) == 3 and backlog.read_text() == before and len(memory.recent()) == 5
    memory.prune()
    assert [note.title for note in memory.recent()] == ["Zebra 5", "Zebra 4", "Zebra 1"]
    assert backlog.read_text() == before.replace(old, "") and not memory.prune()
    assert not memory.search("okapi") and len(memory.search("zebra", archived=True)) == 5
    memory.restore("zebra-2", memory.search("okapi", archived=True)[0].id)
    assert old in backlog.read_text() and len(memory.recent()) == 4


def test_each_bank_document_has_its_own_retention(memory):
    text = f"# Doc\n## Update {ago(200)}\nancient\n## Update {ago(100)}\nold\n## Update {ago(40)}\nnew\n## Rest\n"
    memory.banks.update(dict.fromkeys(("system patterns", "tech_context", "progress.md"), text))
    memory.prune()
    counts = {name: text.count("Update") for name, text in memory.banks.read().items()}
    assert counts == {"systemPatterns": 2, "techContext": 1, "progress": 0}
    assert len(memory.search("ancient", archived=True)) == 3
    memory.restore("updates-of-progress")
    assert memory.banks.read("progress")["progress"].count("Update") == 3


def test_which_bank(run, repo, home):
    folder = repo("app", "git@example.com:acme/app.git")
    run("bank", "update", "progress", "--stdin", "--global", stdin="everywhere", cwd=folder)
    run("bank", "update", "progress", "--stdin", stdin="project's", cwd=folder)
    assert run("bank", "show", "progress", cwd=home).stdout == "everywhere\n"
    assert run("bank", "show", "progress", cwd=folder).stdout == "project's\n"
    (folder / "memory-bank").mkdir()
    (folder / "memory-bank/Progress.md").write_text("## Done\nold\n")
    run("bank", "update", "progress", "--section", "Done", "--stdin", stdin="zebra", cwd=folder)
    assert (folder / "memory-bank/Progress.md").read_text() == "## Done\nzebra\n"
    assert run("bank", "show", "progress", "--project", "app", cwd=folder).stdout == "project's\n"
    assert f"repo  acme/app  {folder}  main" in run("bank", "list").stdout and "zebra" in run("search", "zebra").stdout
    Memory(cwd=folder).restore("Progress")
    assert (folder / "memory-bank/Progress.md").read_text() == "## Done\nold\n"


def test_an_update_applies_wholly_or_not_at_all(memory):
    bank = memory.banks.update({"progress": "one"})
    with pytest.raises(NotFound):
        memory.banks.update({"progress": "two", "nonsense": "x"})
    with pytest.raises(BadInput):
        memory.banks.update({"progress": "two", "techContext": " "})
    (bank.folder / "techContext.md").symlink_to(bank.folder / "missing/file")
    with pytest.raises(Exception, match="techContext"):
        memory.banks.update({"progress": "two", "techContext": "x"})
    assert memory.banks.read() == {"progress": "one\n"}


PIECES = ["## Other", "text  ", "", "```\n## Focus\n```", "# Title", "- item", "<!-- ## Focus -->"]
LINES = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["\n", "\r\n"])).map("".join)).map("".join)


@given(above=LINES, below=LINES)
def test_a_section_update_keeps_every_other_byte(memory, write, above, below):
    above, below = f"{above}## Focus\n\n", f"\n## Next\n{below}"
    path = write("memory/banks/~+work/progress.md", f"{above}old\n### Detail\nolder\n{below}")
    memory.banks.update({"progress": {"focus": "new"}})
    assert path.read_bytes().decode() in (f"{above}new{end}{below}" for end in ("\n", "\r\n"))


def test_a_replacement_touches_only_the_section_named(memory):
    text = "## Goals\nmine\n## Decision 1: Postgres\nA\n## Decision 2: Redis\nB\n"
    memory.banks.update({"progress": text})
    memory.banks.update({"progress": {"Decision 3: Kafka": "C", "Overview": "D"}})
    assert memory.banks.read()["progress"] == f"{text}\n## Decision 3: Kafka\nC\n\n## Overview\nD\n"


def test_any_version_can_be_restored():
    memory = Memory(session="one")
    for version in "123":
        note = memory.save("Plan", todo=version)
    assert memory.save("Plan", tags="only").section("TODO") == "- 3"
    memory.restore(memory.trash.list()[-1].when)
    assert note.section("TODO") == "- 1"


def test_a_destroyed_note_is_not_named_by_its_successor(memory):
    newer = memory.save("New", supersedes=memory.save("Quokka").id)
    memory.forget("quokka")
    memory.trash.empty()
    assert "quokka" not in newer.text


def test_restored_items_link_to_where_their_notes_are_now(memory, write, root):
    write("memkit/config.toml", "keep_notes = 1")
    write("memory/2020-01-01-old.md", "old"), memory.save("New")
    path = write("BACKLOG.md", "## Done\n- [x] Ancient [notes](memory/2020-01-01-old.md) — done 2020-01-01\n")
    memory.prune()
    memory.restore("2020-01-01-old", "done-items")
    assert "[notes](memory/2020-01-01-old.md)" in path.read_text()


def test_pinning_a_superseded_note_says_why_it_will_not_show(run, memory):
    memory.save("Tokens", supersedes=memory.save("Cookies").id)
    assert "tokens supersedes it" in run("pin", "cookies").stderr and not run("pin", "tokens").stderr
