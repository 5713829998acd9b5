"""Claude Code's own auto memory is searched where it lies."""

import re

import pytest

from memkit import Memory

LAYOUTS = {
    "plain": "# Phase three\n\nThe quokka bindings come next.\n",
    "flat": "---\nname: Lint traps\ndescription: From (PR #44 review) on wombats\ntype: feedback\n---\nA quokka.",
    "nested": '---\nname: writing-style\ndescription: "Openings"\nmetadata:\n  node_type: memory\n  type: project\n'
    "  modified: 2026-07-28T12:00:00.000Z\n---\n\n## Openings\nStart with a quokka.\n",
}


def auto(folder):
    return f"projects/{re.sub('[^A-Za-z0-9]', '-', str(folder))}/memory"


@pytest.fixture
def bridge(repo, write):
    folder = repo("my_bridge.v2", "git@example.com:acme/bridge.git")
    for name, text in LAYOUTS.items():
        write(f"{auto(folder)}/{name}.md", text)
    return folder


def test_all_three_layouts_are_found_titled_and_typed(bridge):
    found = {hit.id: hit.note for hit in Memory(cwd=bridge).search("quokka")}
    assert {id: (note.title, note.type) for id, note in found.items()} == {
        "auto/bridge/plain": ("Phase three", None),
        "auto/bridge/flat": ("Lint traps", "feedback"),
        "auto/bridge/nested": ("Openings", "project"),
    }
    assert {(note.kind, note.project) for note in found.values()} == {("auto", "acme/bridge")}
    assert str(found["auto/bridge/nested"].date)[:7] == "2026-07"


def test_a_description_is_searched_past_a_hash(bridge):
    assert [hit.id for hit in Memory(cwd=bridge).search("wombats")] == ["auto/bridge/flat"]


@pytest.mark.parametrize("engine", ["index", "grep"])
def test_hits_are_labelled(bridge, run, engine):
    assert run("search", "quokka", "--engine", engine, cwd=bridge).stdout.count("acme/bridge  auto memory") == 3


def test_claude_finds_them_only_from_their_project(bridge, repo, git, home):
    git(bridge, "worktree", "add", home / "voice")
    assert len(Memory(cwd=home / "voice", agent=True).search("quokka")) == 3
    other = repo("other")
    hits = Memory(cwd=other, agent=True).search("quokka")
    assert (len(hits), hits.elsewhere) == (0, 3)
    assert len(Memory(cwd=other).search("quokka")) == 3


def test_those_of_a_private_project_are_seen_only_inside_it(bridge):
    Memory(cwd=bridge).project("private")
    assert len(Memory(cwd=bridge).search("quokka")) == 3
    assert not Memory().search("quokka")


def test_they_are_not_briefed_since_claude_code_loads_them_itself(bridge):
    assert "quokka" not in Memory(cwd=bridge).context()


def test_they_are_never_written(bridge, root, run, write):
    write("memkit/config.toml", "keep_notes = 1\n")
    for command in (["forget"], ["pin"], ["share"], ["save", "--todo", "More", "--to"]):
        assert "auto/bridge/flat" in run(*command, "flat", cwd=bridge, ok=False).stderr
    for command in (["show", "flat"], ["prune"], ["project", "off"], ["trash", "empty"]):
        run(*command, cwd=bridge)
    assert {path.stem: path.read_text() for path in (root / auto(bridge)).iterdir()} == LAYOUTS
