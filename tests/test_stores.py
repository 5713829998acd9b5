"""What a released version stored opens whole. Never regenerate tests/stores/N: add the next number."""

import shutil
from pathlib import Path

from memkit import Memory


def test_format_1(root, home, repo):
    shutil.copytree(Path(__file__).parent / "stores/1", root)
    before = {path: path.read_bytes() for path in root.rglob("*.md")}
    memory = Memory(cwd=repo("elsewhere", "git@example.com:acme/bridge.git"), agent=True)

    note = memory.get("long-polling")
    assert (note.title, str(note.date), note.project) == ("Long polling: 迁移", "2026-02-17", "acme/bridge")
    assert (note.branch, note.session, note.type, note.section("TODO")) == ("main", "s1", "decision", "- Voice")
    [old] = memory.search("webhooks")
    assert (old.project, old.tags, old.superseded_by) == ("acme/old-bridge", ["telegram"], note.id)
    assert memory.get("checklist").pinned and memory.get("captured/").files == ["client.py"]
    assert [(item.text, item.status, item.project, item.notes) for item in memory.backlog.list()] == [
        ("Voice messages", "in progress", "acme/bridge", [note.id]),
        ("Stickers", "on hold", "acme/bridge", []),
        ("Renew the domain", "done", None, []),
    ]
    assert memory.rules.list() == ["Be brief"] and "Latency" in memory.context()

    (home / "secret").mkdir()
    private = Memory(cwd=home / "secret", agent=True)
    assert private.search("quokka") and "Hidden item" in private.context()
    assert not memory.search("quokka", all_projects=True)
    assert {path: path.read_bytes() for path in root.rglob("*.md")} == before

    memory.restore("mistake", "updates-of-progress")
    assert memory.search("okapi") and "tapir" in memory.banks.read("progress")["progress"]
