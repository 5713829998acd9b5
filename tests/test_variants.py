"""Files as people really save and type them give the same result as clean ones, or a message."""

import unicodedata

import pytest
import yaml

from memkit import BadInput, Memory

BRIDGE = "git@example.com:acme/bridge.git"


@pytest.mark.parametrize(
    "head",
    [
        "---\n  project: acme/bridge\n  tags:\n    - bot\n---\n",
        "---\nproject: acme/bridge\ntags: bot\n\n",
        "---\nproject: acme/bridge # mine\ntags: bot # one\nfiles: [a, b\n---\n",
        '---\nproject: "acme/bridge" # the client\'s\ntags:\n  - bot # one\n---\n',
        "---\nproject: “acme/bridge”\ntags: ['bot'] # one\n---\n",
    ],
)
def test_an_odd_header_keeps_its_project_through_an_edit(memory, write, head):
    path = write("memory/a.MARKDOWN", f"{head}# Title\nText\n")
    memory.pin("a")
    note = memory.get("a")
    assert (note.project, note.tags, note.title, note.pinned) == ("acme/bridge", ["bot"], "Title", True)
    assert "[a, b" in head or yaml.safe_load(path.read_text().split("---")[1])["pinned"]


@pytest.mark.parametrize(
    "line",
    [
        "Voice (acme/bridge) - on hold: why", "Voice (Acme/Bridge)", "Voice (acme/bridge) [Notes](memory/a.md)",
        "Voice (acme/bridge).", "Voice (acme/bridge) – Done 17 Feb 2026", "Voice (acme/bridge)\xa0— on\xa0hold: why",
    ],
)  # fmt: skip
def test_a_mark_typed_by_hand_names_the_project(memory, repo, write, line):
    path = write("BACKLOG.md", f"## On Hold\n- [ ] {line}\n- [ ] Ask about (acme/bridge) - its licence\n")
    Memory(cwd=repo("bridge", BRIDGE)).project("private")
    assert path.read_text() == "## On Hold\n- [ ] Ask about (acme/bridge) - its licence\n"


def test_boxes_typed_by_hand(memory, write):
    path = write("BACKLOG.md", "## In Progress\n- [✓] one\n- [ x] two\n- [ ] three\n-[ ] four\n")
    assert [(item.text, item.status == "done") for item in memory.backlog.list()] == [
        ("three", False), ("four", False), ("one", True), ("two", True)
    ]  # fmt: skip
    memory.backlog.start("two")
    assert "- [ ] two\n" in path.read_text()


def test_utf_16_is_named_and_left_alone(run, write):
    data = "# Заметка о миграции базы данных".replace(" ", "").encode("utf-16")
    path = write("memory/r.md", data)
    assert "UTF-16" in run("save", "--to", "r", "--todo", "x", ok=False).stderr + run("recent").stderr
    assert path.read_bytes() == data


def test_accents_match_however_they_were_typed(memory, write, home):
    def apart(text):
        return unicodedata.normalize("NFD", text)

    write(apart("memory/café.md"), apart("---\ntags: [thé]\n---\n## Décisions\nOui\n"))
    write("BACKLOG.md", apart("- [ ] Crème\n"))
    assert memory.get("café").section("Decisions") == "Oui" and memory.recent(tags="thé")
    assert memory.backlog.done("crème").status == "done"
    write("memkit/config.toml", '[projects]\n"~/été" = "off"\n')
    (folder := home / apart("été")).mkdir()
    assert Memory(cwd=folder).project()["mode"] == "off"


def test_old_mac_line_ends(memory, write, root):
    memory.rules.add("One")
    write("CLAUDE.md", (root / "CLAUDE.md").read_text().replace("\n", "\r"))
    assert memory.rules.list() == ["One"]
    write("memkit/config.toml", '# Mine\r[projects]\r"~/work" = "off"\r')
    with pytest.raises(BadInput, match="config.toml"):
        memory.save("Note")


def test_copies_left_by_other_tools_are_named(run, write):
    for name in (
        "a",
        "a (Case Conflict)",
        "a_conflict-20260101-120000",
        "a (conflicted copy)",
        "a.sync-conflict-1",
        "~$a",
    ):
        write(f"memory/{name}.md", "zebra")
    done = run("search", "zebra", "-l")
    assert done.stdout.count("\n") == 1 and done.stderr.count("Merge or delete") == 3 and "2 more" in done.stderr


@pytest.mark.parametrize("title", ["“Fast” or “safe”", "[WIP] item # 3", "Fix: bug # 3", "Issue #44"])
def test_what_only_looks_like_a_quote_a_comment_or_a_copy_stays(memory, write, title):
    write("memory/Use Case Conflicts_BASE_2.md", f"---\nsource info:\n  project: other/lib\ntitle: {title}\n---\n")
    [note] = memory.recent()
    assert (note.title, note.project) == (title, None)
