"""Saving, reading and listing notes."""

import datetime as dt
import json
import os

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memkit import Ambiguous, BadInput, Memory, NotFound

TODAY = dt.date.today()


def test_a_saved_note(run, root, repo):
    folder = repo("bridge", "https://me:hunter22@example.com/acme/bridge.git")
    run("save", "Telegram bridge", "--todo", "- Voice", "--decision", "Polling", "--tag", "bot", cwd=folder)
    path = root / f"memory/{TODAY}-telegram-bridge.md"
    _, head, body = path.read_text().split("---\n")
    assert head.startswith("project: acme/bridge\nbranch: main\ntags: [bot, telegram]\n")
    assert body == f"# Telegram bridge - {TODAY}\n\n## Decisions\n- Polling\n\n## TODO\n- Voice\n"
    assert path.stat().st_mode & 0o777 == 0o600 and path.parent.stat().st_mode & 0o777 == 0o700


def test_a_session_updates_its_note_and_others_get_a_new_name():
    one = Memory(session="one")
    note = one.save("Retries", todo=["first"])
    one.pin(note.id)
    again = one.save("retries", todo=["second"])
    assert again.path == note.path and again.pinned and "first" not in again.text
    assert "first" in one.trash.list()[0].path.read_text()
    one.save("retries", todo=["second"])
    assert len(one.trash.list()) == 1
    assert Memory(session="two").save("Retries").id == f"{note.id}-2"
    assert one.save("Retries!").id == f"{note.id}-3"


def test_to_adds_to_the_right_sections_and_keeps_every_other_byte(memory, write):
    before = "\ufeff# Plan\r\n\r\n## 🎯 Next Steps\r\n- old  \r\n\r\n```\r\n## Learned\r\n```\r\n## Misc\r\nend"
    path = write("memory/plan.md", before)
    memory.save(to="plan", todo=["new"], learned=["a fact"])
    memory.save(to="plan", todo=["new"])
    after = before.replace("```\r\n## Misc", "```\r\n- new\r\n## Misc")
    assert path.read_bytes().decode() == after.replace("## 🎯", "## Learned\r\n- a fact\r\n\r\n## 🎯")


def test_replace_sends_the_old_text_to_the_trash(memory):
    note = memory.save("Plan", decisions=["stays"], todo=["goes"])
    assert memory.save(to=note.id, body="## TODO\n- comes", replace=True).section("todo") == "- comes"
    memory.restore(note.id)
    assert note.section("TODO") == "- goes" and note.section("Decisions") == "- stays"


def test_a_body_cannot_pin_itself_or_change_project(run, memory):
    run("save", "Plan", "--stdin", stdin="---\npinned: true\nproject: x\nmood: good\n---\n# Plan\n\n## Odd\ntext\n")
    note = memory.get("plan")
    assert (note.pinned, note.project) == (False, "~/work")
    assert "mood: good" in note.text and note.text.count("# Plan") == 1 and note.section("Odd") == "text"


def test_text_cannot_break_out_of_its_section(memory):
    note = memory.save("Plan", context="## TODO\n```", decisions=["a\n<!-- b"], todo=["real"])
    assert note.section("TODO") == "- real"


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Café: déjà vu", "cafe-deja-vu"),
        ("数据库迁移", "数据库迁移"),
        ("../../x", "x"),
        ("🎉", "note"),
        ("हिन्दी", "हिन्दी"),
    ],
)
def test_file_names(memory, title, name):
    assert memory.save(title, date="2026-02-17").id == f"2026-02-17-{name}"


TEXT = st.text(min_size=1, max_size=60).filter(lambda text: text.replace("\0", "").replace("\ufeff", "").strip())


@given(title=TEXT, tag=TEXT | st.sampled_from(["no", "a: b", "#1", "[x", "1e3", "a, b", "'", "null", "2026-02-30"]))
def test_any_text_is_a_title_a_tag_and_a_query(memory, root, title, tag):
    def tidy(text):
        return " ".join(text.removeprefix("\ufeff").replace("\0", "").split())

    note = memory.save(title, tags=[tag], type=tag)
    assert note.path.parent == root / "memory" and note.title == tidy(title)
    assert yaml.safe_load(note.text.split("\n---\n")[0])["type"] == note.type == tidy(tag)
    assert note.id in [found.id for found in memory.recent(1000, tags=[tidy(tag)])]
    memory.search(title)
    memory.search(title, engine="grep")


HEADER = "---\nproject: acme/x\ntags: [one, two]\ndate: 2026-02-17\n---\n# Title\n## TODO\n- zebra\n"


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + HEADER.replace("\n", "\r\n"),
        "\n" + HEADER.rstrip(),
        HEADER.replace("[one, two]", "one, two").replace("tags", "Tags").replace("TODO", "Next steps:"),
        HEADER.replace("[one, two]", "\n  - one # first\n  - 'two'"),
        HEADER.replace("[one, two]", "[one,\n  two]"),
        HEADER.replace("[one, two]", '"#one #two"'),
        HEADER.replace("date:", 'broken: "a "b" c": [\ndate:'),
        HEADER.replace("date:", "bomb: " + "[" * 50_000 + "\ndate:"),
        *(HEADER.replace("2026-02-17", date) for date in ("Feb 17, 2026", "17.02.2026", "2/17/2026", "20260217")),
        HEADER.encode() + b"\xff\xfe stray",
    ],
    ids=lambda content: "",
)
def test_files_as_people_save_them(memory, write, content):
    write("memory/a folder é/Note.MD", content)
    for dropping in (".Note.md.swp", "Note.md~", "._Note.md", "Note.sync-conflict-20260101-A.md"):
        write(f"memory/{dropping}", HEADER)
    [hit] = memory.search("zebra")
    assert (hit.title, hit.project, hit.tags, str(hit.date)) == ("Title", "acme/x", ["one", "two"], "2026-02-17")
    assert hit.note.section("todo").startswith("- zebra")


def test_dates_are_local_and_come_before_the_files_time(run, write):
    write("memory/2020-01-01-a.md", "---\ndate: 2026-02-17T23:30:00Z\n---\n")
    write("memory/session_20251226.md", "text")
    os.utime(write("memory/plain.md", "text"), (86400 * 366, 86400 * 366))
    for zone, day in (("UTC", "2026-02-17"), ("JST-9", "2026-02-18")):
        notes = json.loads(run("recent", "--json", env={"TZ": zone}).stdout)
        assert [note["date"] for note in notes] == [day, "2025-12-26", "1971-01-02"]


def test_what_cannot_be_read_is_named(run, write):
    write("memory/doubt.md", "---\ndate: 01/02/2026\n---\nzebra")
    write("memory/huge.md", "zebra " * 1_000_000)
    write("memory/wide.md", "zebra".encode("utf-16"))
    done = run("search", "zebra", "-l")
    assert done.stdout.strip().endswith("doubt.md") and done.stdout.count("\n") == 1
    assert all(cause in done.stderr for cause in ("day or month first", "huge.md is over 5 MB", "wide.md is not UTF-8"))


def test_ids(memory, write):
    for name in ("a-plan", "a-plan-2", "team/a-plan"):
        write(f"memory/{name}.md", name)
    assert [note.text for note in memory.show("a-plan", "PLAN-2.md", "team/a")] == ["a-plan", "a-plan-2", "team/a-plan"]
    with pytest.raises(Ambiguous, match="a-plan-2"):
        memory.show("plan")
    write("outside.md", "secret")
    for id in ("../outside", "", str(memory.root / "outside.md")):
        with pytest.raises(NotFound):
            memory.show(id)


def test_timeline_recent_and_filters(memory, write):
    for day in range(1, 8):
        memory.save(f"Day {day}", date=f"2026-03-0{day}", project="ab"[day % 2], type="fix" if day > 5 else None)
    assert [note.title for note in memory.timeline("day-5", around=1)] == ["Day 3", "Day 5", "Day 7"]
    write("memory/2020-01-01-f.md", "---\nfiles: [src/app/main.py]\n---\n")

    def titles(**filters):
        return [note.title[-1] for note in memory.recent(**filters)]

    assert titles(project="a", since="2026-03-03", until="2026-03") == ["6", "4"]
    assert titles(type="FIX") == ["7", "6"]
    assert titles(file="main.py") == titles(file="./src/app") == ["f"] and not titles(file="ain.py")
    with pytest.raises(BadInput, match="not a date"):
        memory.recent(since="soon")


def test_changelog(run, memory):
    memory.save("Crash", resolved=["Fixed the crash"], type="bugfix", date="2026-03-02")
    memory.save("Store", decisions=["SQLite"], date="2026-03-02")
    memory.save("Old", resolved=["Ancient"], date="2025-01-01")
    text = run("changelog", "--since", "2026").stdout
    assert text.startswith("## 2026-03-02\n") and "Ancient" not in text
    assert "### Bugfix\n\n- Crash\n  - Fixed the crash\n" in text and "- Store\n  - Decided: SQLite" in text
