"""init, uninstall, doctor and the launchers."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkit import Memory
from memkit.claude.install import Setup

REPOSITORY = Path(__file__).parent.parent
THEIRS = {"type": "command", "command": "echo é"}


def snapshot(folder):
    return {
        path: os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def test_init_can_be_repeated_and_undone(run, home):
    before = snapshot(home)
    assert "settings.json" in run("init", "--dry-run").stdout and snapshot(home) == before
    run("init", "--desktop")
    after = snapshot(home)
    assert "already" in run("init", "--desktop").stdout and snapshot(home) == after
    run("uninstall")
    assert not any(snapshot(home).values())


def test_only_the_harmless_commands_are_approved(run, root):
    run("init")
    settings = json.loads((root / "settings.json").read_text())
    names = {
        rule.split("memory-")[-1].removeprefix("Bash(memkit ").split(".sh")[0].removesuffix(" *)")
        for rule in settings["permissions"]["allow"]
    }
    assert names == {"search", "recent", "show", "timeline", "context", "save", "backlog", "bank list", "bank show"}
    writable = ["~/.claude/memory", "~/.claude/BACKLOG.md", "~/.claude/memkit/state"]
    assert settings["sandbox"] == {"filesystem": {"allowWrite": writable}}
    assert len((REPOSITORY / "CLAUDE.md.example").read_text().splitlines()) <= 30


def test_a_hand_made_set_up_loses_nothing(run, root, write, home):
    (home / "dotfiles").mkdir()
    for name, text in (
        ("settings.json", json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}})),
        ("CLAUDE.md", "Mine"),
    ):
        (home / "dotfiles" / name).write_text(text)
        (home / "dotfiles" / name).chmod(0o644)
        root.mkdir(exist_ok=True)
        (root / name).symlink_to(f"../dotfiles/{name}")
    for name in ("memory/a.md", "BACKLOG.md", "scripts/memory-search.sh", "skills/recall/SKILL.md"):
        write(name, "mine")
    before = snapshot(home)
    run("init")
    assert (root / "settings.json").is_symlink() and (root / "CLAUDE.md").stat().st_mode & 0o777 == 0o644
    assert json.loads((root / "settings.json").read_text())["hooks"]["Stop"][0] == {"hooks": [THEIRS]}
    assert (root / "skills/recall/SKILL.md").read_text() == "mine"
    run("uninstall")
    assert snapshot(home) == before


def test_uninstall_keeps_what_came_since(run, root, write):
    write("settings.json", '{"permissions": {"allow": ["Bash(memkit show *)"]}}')
    run("init")
    run("rule", "add", "Be brief")
    run("backlog", "add", "Voice")
    settings = json.loads((root / "settings.json").read_text())
    settings["hooks"]["Stop"][0]["hooks"].append(THEIRS)
    write("settings.json", json.dumps(settings))
    run("uninstall")
    left = {"permissions": {"allow": ["Bash(memkit show *)"]}, "hooks": {"Stop": [{"hooks": [THEIRS]}]}}
    assert json.loads((root / "settings.json").read_text()) == left
    text = (root / "CLAUDE.md").read_text()
    assert "Be brief" in text and "memory-save" not in text and "Voice" in (root / "BACKLOG.md").read_text()


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "hooks": st.sampled_from([{}, {"Stop": []}, {"SessionStart": [{"matcher": "*", "hooks": [THEIRS]}]}]),
        "permissions": st.sampled_from([{}, {"allow": []}, {"deny": ["é"]}]),
        "sandbox": st.just({"enabled": True}),
    },
)


@given(
    SETTINGS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", "\ufeff"]), st.text("a#\r\n \ufeff", max_size=9)
)
def test_init_then_uninstall_gives_back_every_byte(root, write, settings, indent, bom, instructions):
    shutil.rmtree(root, ignore_errors=True)
    write("settings.json", bom + json.dumps(settings, indent=indent))
    write("CLAUDE.md", instructions)
    before = snapshot(root)
    Setup(Memory().view().store).plan_init().apply()
    assert Memory().status()["instructions"] and Memory().status()["permissions"]
    Setup(Memory().view().store).plan_uninstall().apply()
    assert snapshot(root) == before


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": []}', '{"a": 1, "a": 2}', "// note\n{}"])
def test_settings_that_cannot_be_merged_are_refused(run, write, home, text):
    write("settings.json", text)
    before = snapshot(home)
    assert run("init", ok=False).stderr.count("\n") == 1 and snapshot(home) == before


def test_launchers_work_off_path_and_ignore_the_projects_modules(run, root, home):
    run("init")
    (home / "work/json.py").write_text("raise SystemExit('shadowed')")

    def launch(name, *arguments):
        command, environment = [root / f"scripts/memory-{name}.sh", *arguments], {"HOME": str(home), "PYTHONPATH": "."}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    launch("save", "Zebra é")
    [path] = root.glob("memory/*.md")
    assert launch("search", "zebra") == launch("search", "--recent", "5") == f"{path}\n"
    assert "Zebra é" in launch("show", "zebra")


def test_doctor_finds_and_fixes(run, root, write):
    run("init")
    run("doctor")
    settings = (root / "settings.json").read_text()
    write("settings.json", settings.replace(sys.executable, "/gone/python"))
    (root / "scripts/memory-save.sh").unlink()
    write("memkit/state/cache/notes.db", "garbage" * 1000)
    conflicted = write("memory/a.md", "<<<<<<< HEAD\n")
    report = run("doctor", ok=False).stdout
    assert all(
        words in report for words in ("SessionStart hook failed", "memory-save.sh", "damaged", "conflict markers")
    )
    conflicted.unlink()
    run("doctor", "--fix")
    assert (root / "settings.json").read_text() == settings and "hooks, instructions" in run("status").stdout


@pytest.mark.skipif(not os.environ.get("MEMKIT_TEST_INSTALL"), reason="MEMKIT_TEST_INSTALL is not set: it downloads")
def test_install_sh_then_an_upgrade_in_place(home, root):
    checkout = home / "a checkout"
    shutil.copytree(REPOSITORY, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    environment = {**os.environ, "PATH": "/usr/bin:/bin", "PYTHON": os.path.realpath(sys.executable)}

    def install():
        subprocess.run([checkout / "scripts/install.sh"], env=environment, check=True, stdin=subprocess.DEVNULL)

    install()
    settings = (root / "settings.json").read_text()
    (checkout / "templates/BACKLOG.md").write_text("# Newer\n")
    install()
    shutil.rmtree(checkout)
    assert (root / "settings.json").read_text() == settings
    assert next(home.glob(".local/share/memkit/venv/lib/*/*/memkit/templates/BACKLOG.md")).read_text() == "# Newer\n"
    subprocess.run([home / ".local/bin/memkit", "doctor"], env=environment, check=True)


@pytest.mark.skipif(not os.environ.get("MEMKIT_TEST_FILES"), reason="MEMKIT_TEST_FILES names no folder of real files")
def test_real_files_go_through_unharmed(root, write, memory):
    real = Path(os.environ["MEMKIT_TEST_FILES"])
    for folder in real.glob("settings/*"):
        shutil.rmtree(root, ignore_errors=True)
        write("settings.json", (folder / "settings.json").read_bytes())
        write("CLAUDE.md", (folder / "CLAUDE.md.txt").read_bytes())
        before = snapshot(root)
        Setup(memory.view().store).plan_init().apply()
        Setup(memory.view().store).plan_uninstall().apply()
        assert snapshot(root) == before, folder

    def keeps_lines(old, path):
        new = iter(path.read_bytes().splitlines())
        return all(line in new for line in old)

    for source in real.glob("backlogs/*/*"):
        path, lines = write("BACKLOG.md", source.read_bytes()), source.read_bytes().splitlines()
        items = memory.backlog.list()
        assert items, source
        for item in items[:: len(items) // 8 + 1]:
            write("BACKLOG.md", source.read_bytes())
            twins = sum(other.text == item.text for other in items) > 1
            assert memory.backlog.hold(item.text + f" [line {item.start + 1}]" * twins).status == "on hold"
            assert keeps_lines(lines[: item.start] + lines[item.end :], path) and len(memory.backlog.list()) == len(
                items
            )
    for number, source in enumerate(
        [*real.glob("notes/*/*.md"), *real.glob("automemory/*/*.md"), *real.glob("ltm/*/*/*.md")]
    ):
        path = write(f"memory/{number}/{source.name}", source.read_bytes())
        memory.unpin(memory.pin(str(path)).id)
        assert path.read_bytes() == source.read_bytes(), source
        assert "zebra" in memory.save(to=str(path), todo=["zebra"]).section("TODO"), source
        assert keeps_lines(
            [line for line in source.read_bytes().splitlines() if not line.startswith(b"updated:")], path
        )
