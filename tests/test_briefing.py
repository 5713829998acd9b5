"""The briefing, priority and fading."""

import datetime as dt
import os

import pytest

from memkit import Memory


def part(briefing, title):
    return briefing.partition(f"## {title}")[2].split("\n## ")[0]


def test_nothing_to_tell(memory):
    assert memory.context() == ""


def test_the_parts_in_order(memory):
    memory.pin(memory.save("Checklist", learned=["Tag before release"], date="2020-01-01").id)
    old = memory.save("Old way", date="2021-01-01")
    memory.save("New way", date="2021-02-01", supersedes=old.id)
    memory.save("Latest", todo=["Write the tests"])
    memory.backlog.add("Voice")
    memory.backlog.done(memory.backlog.add("Finished").text)
    memory.banks.update({"activeContext": {"Current Focus": "Latency"}})
    text = memory.context()
    places = [text.index(words) for words in ("Voice", "Write the tests", "Latency", "Tag before release", "New way")]
    assert places == sorted(places) and "Finished" not in text and "Old way" not in text and text.count("Latest") == 1


@pytest.mark.parametrize("budget", [None, 500, 1500, 10**6])
def test_every_part_keeps_its_share_whatever_the_store_holds(memory, write, budget):
    long = "😀 word " * 400
    write("BACKLOG.md", "".join(f"- [ ] Item {n} {long}\n" for n in range(200)))
    for n in range(60):
        header = f"---\nproject: ~/work\npinned: {n % 2 == 0}\n---\n"
        write(f"memory/2026-01-01-{n:02}.md", f"{header}# {long}\n## TODO\n" + f"- {long}\n" * 20)
    text = memory.context(budget=budget)
    assert 0 < len(text.encode("utf-16-le")) // 2 <= min(budget or 4000, 9000)
    if budget in (None, 10**6):
        assert all(part(text, title) for title in ("Backlog", "Where the last", "Pinned", "Other notes"))
        assert "more: memkit backlog list" in text


def test_the_hand_over_is_this_branchs(repo, git):
    memory = Memory(cwd=(folder := repo("app")))
    memory.save("On main", todo=["main work"])
    git(folder, "checkout", "-b", "topic")
    assert not part(memory.context(), "Where the last")
    memory.save("On topic", todo=["topic work"])
    git(folder, "checkout", "main")
    stopped = part(memory.context(), "Where the last")
    assert "main work" in stopped and "topic work" not in stopped


def test_priority_counts_sessions_and_uses(memory, write, hook):
    write("memory/2020-01-01-hard.md", "---\nproject: ~/work\ndifficulty: 0.9\n---\n")
    assert memory.recent()[0].priority == pytest.approx(0.4 * 0.9 + 0.3)
    for session in "abc":
        hook("SessionStart", session, source="startup")
    hook("SessionStart", "scripted", source="startup", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    hook("SessionStart", "elsewhere", source="startup", cwd=os.path.expanduser("~"))
    assert memory.recent()[0].priority == pytest.approx(0.4 * 0.9 + 0.3 / 4)
    memory.show("hard")
    assert memory.recent()[0].priority == pytest.approx(0.4 * 0.9 + 0.3 + 0.03)


def test_notes_fade_and_yesterdays_decision_stays(memory, write, root, git):
    for n in range(40):
        body = f"# Hard {n}\n## Context\nbackground\n## Decisions\n- choice\n"
        write(f"memory/2020-01-01-hard-{n:02}.md", f"---\ndifficulty: 1\n---\n{body}")
    memory.save("Storage", decisions=["Use SQLite"], date=dt.date.today() - dt.timedelta(1), is_global=True)
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "All")
    for _ in range(10):
        memory.show(*(f"hard-{n:02}" for n in range(40)))
    text = memory.context()
    assert "Use SQLite" in text and 0 < text.count("background") < text.count("choice") < text.count("Hard") < 40
    assert " more: " in text
    assert {note.phase for note in memory.recent(50, by_priority=True)} == {"full", "hint", "line", "count"}
    assert not git(root, "status", "--porcelain")
