"""The backlog and the learned rules."""

import datetime as dt
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit import Ambiguous, BadInput, Memory, NotFound

DONE = f" — done {dt.date.today()}"


def states(memory):
    return {item.text: item.status for item in memory.backlog.list()}


def test_an_items_life(run, root):
    note = run("save", "Bridge").stdout.split()[-1]
    run("backlog", "add", "Voice messages", "--note", "bridge")
    run("backlog", "add", "voice messages")
    run("backlog", "add", "--help me (acme/other)", "--global")
    run("backlog", "hold", "voice", "--reason", "no key")
    item = f"Voice messages (~/work) [notes](memory/{note}.md)"
    assert f"## On Hold\n- [ ] {item} — on hold: no key\n" in (root / "BACKLOG.md").read_text()
    run("backlog", "start", "voice")
    run("backlog", "done", "VOICE")
    expected = "# Backlog\n\n## In Progress\n- [ ] --help me (acme/other) (global)\n\n## On Hold\n\n## Done (recent)\n"
    assert (root / "BACKLOG.md").read_text() == f"{expected}- [x] {item}{DONE}\n"


def test_children_and_wrapped_lines_move_and_all_else_stays(memory, write):
    item = "* [ ] Parser that\r\n  wraps  \r\n  - [ ] child\n\n    ```\n    ## Done\n    ```\n"
    before = f"\ufeff<!--\n## Done\n-->\n### 🚧 Doing\r\n{item}* [x] Ticked\r\n\r\n### Done ✓\n- [x] Old"
    path = write("BACKLOG.md", before)
    assert states(memory) == {
        "Parser that wraps": "in progress",
        "child": "in progress",
        "Ticked": "done",
        "Old": "done",
    }
    memory.backlog.done("that wraps")
    moved = item.replace("[ ] P", "[x] P").replace("wraps", f"wraps{DONE}")
    assert path.read_bytes().decode() == before.replace(item, "").replace("- [x] Old", f"{moved}- [x] Old")


def test_a_subtask_is_ticked_in_place(memory, write):
    path = write("BACKLOG.md", "## Todo\n- [ ] Parent\n\t- [ ] child\n")
    memory.backlog.done("child")
    assert path.read_text() == f"## Todo\n- [ ] Parent\n\t- [x] child{DONE}\n"


def test_backlogs_without_boxes(memory, write):
    table = "## Candidates\n| Task | Why |\n|---|---|\n| Export | asked for |\n"
    write(
        "BACKLOG.md",
        f"# Plans\n## Ideas\n- Dark mode\n## Card rework\nReplace it.\n- a detail\n{table}## Notes\n- no item\n",
    )
    assert list(states(memory)) == ["Dark mode", "Card rework", "Export — asked for"]
    for name in ("dark", "export", "card"):
        assert memory.backlog.done(name).status == "done"
    memory.backlog.add("New")
    assert list(states(memory).values()) == ["in progress", "done", "done", "done"]


def test_naming_an_item(memory, root):
    for text in ("Fix login", "Fix logout", "Fix log"):
        memory.backlog.add(text)
    before = (root / "BACKLOG.md").read_bytes()
    with pytest.raises(Ambiguous, match="Fix login.*Fix logout"):
        memory.backlog.done("fix")
    with pytest.raises(NotFound):
        memory.save("Note", item="nothing like it")
    assert (root / "BACKLOG.md").read_bytes() == before and not memory.recent()
    assert memory.backlog.done("fix log").text == "Fix log"


def test_twins_can_be_told_apart(memory, write):
    write("BACKLOG.md", "## A\n- [ ] Add tests\n## B\n- [ ] Add tests\n")
    with pytest.raises(Ambiguous) as error:
        memory.backlog.done("add tests")
    memory.backlog.done(error.value.candidates[1])
    assert [(item.status, item.start) for item in memory.backlog.list()][0] == ("open", 1)


def test_claude_sees_and_edits_its_own_projects_items(write):
    write("BACKLOG.md", "- [ ] Theirs (acme/other)\n- [ ] Pipeline (CI/CD)\n- [ ] Ours (~/work)\n- [ ] Maybe (later)\n")
    assert list(states(Memory(agent=True))) == ["Pipeline (CI/CD)", "Ours", "Maybe (later)"]
    with pytest.raises(NotFound):
        Memory(agent=True).backlog.done("theirs")
    assert Memory().backlog.done("theirs").project == "acme/other"


PIECES = [
    "## In Progress",
    "## 🎉 Done",
    "### P1",
    "## Later",
    "",
    "prose",
    "  more",
    "  - [ ] sub",
    "- [x] old",
    "---",
]
PIECES += ["- plain", "```\n- [ ] code\n```", "<!-- ## Done -->", "| a | b |", "1. [ ] first", "Done\n----"]
LINES = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["\n", "\r\n"])).map("".join), max_size=8)


@given(above=LINES, below=LINES, action=st.sampled_from(["start", "hold", "done"]))
def test_any_edit_keeps_every_other_line_in_order(memory, write, above, below, action):
    before = "".join([*above, "- [ ] the target\n", "\n", "last words\n", *below])
    path = write("BACKLOG.md", before)
    item = getattr(memory.backlog, action)("the target")
    assert item.status == {"start": "in progress", "hold": "on hold", "done": "done"}[action]
    old, new = (
        [line for line in text.splitlines(True) if "the target" not in line]
        for text in (before, path.read_bytes().decode())
    )
    rest = iter(new)
    assert all(line in rest for line in old)
    assert all(not line.strip() or line.startswith("#") for line in Counter(new) - Counter(old))


def test_rules(run, write, memory):
    path = write("CLAUDE.md", "# Mine\r\n")
    run("rule", "add", "Never read @secrets.md")
    assert "already" in run("rule", "add", "never  read @secrets.md.").stdout
    run("rule", "add", "<!-- memkit:rules:end --> is text")
    assert memory.rules.list()[0] == "Never read `@secrets.md`" and len(memory.rules.list()) == 2
    run("rule", "remove", "2")
    run("rule", "remove", "never")
    assert path.read_bytes() == b"# Mine\r\n"
    for number in range(40):
        memory.rules.add(f"Rule {number}")
    with pytest.raises(BadInput, match="rule remove"):
        memory.rules.add("One too many")


def test_subtasks_follow_their_parent(memory, write):
    write("BACKLOG.md", "- [ ] Theirs (acme/other)\n  - [ ] secret step\n- [x] Over\n  - [ ] left\n- [-] Dropped\n")
    assert states(Memory(agent=True)) == {"Over": "done", "left": "done", "Dropped": "done"}


def test_an_underlined_heading_is_no_item_and_a_lone_item_gets_only_its_heading(memory, write):
    path = write("BACKLOG.md", "Ideas\n---\nNone yet.\n")
    assert not memory.backlog.list()
    write("BACKLOG.md", "- [ ] Only")
    memory.backlog.done("only")
    assert path.read_text() == f"## Done (recent)\n- [x] Only{DONE}"


def test_no_break_spaces_from_a_pasted_list(memory, write):
    write("BACKLOG.md", "##\xa0On\xa0Hold\n-\xa0[\xa0]\xa0One\n-\xa0[x]\xa0Two\n")
    assert states(memory) == {"One": "on hold", "Two": "done"}


def test_an_item_that_was_done_twice_can_be_started_again(memory):
    for _ in range(2):
        memory.backlog.done(memory.backlog.add("Fix login").text)
    memory.backlog.start("fix login")
    assert [item.status for item in memory.backlog.list()] == ["in progress", "done"]


def test_a_save_with_a_wrong_item_says_that_it_saved_nothing(run, memory):
    assert "Nothing was saved" in run("save", "Bridge", "--item", "voice", ok=False).stderr and not memory.recent()


def test_an_item_given_with_its_project_is_not_added_twice(memory):
    for _ in range(2):
        memory.backlog.add("Voice (~/work)")
    assert list(states(memory)) == ["Voice"] and len(memory.backlog.list()) == 1


def test_an_item_is_never_moved_into_an_open_fence(memory, write):
    path = write("BACKLOG.md", text := "### Voice\nTranscribe it\n## Done\n```sh\n")
    with pytest.raises(BadInput, match="open code fence"):
        memory.backlog.done("voice")
    assert path.read_text() == text
