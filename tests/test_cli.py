"""What the shell sees."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

MEMKIT = Path(sys.executable).with_name("memkit")


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    subprocess.run([MEMKIT, *arguments], stdout=theirs, env={**os.environ, "TERM": "xterm", **env}, check=True)
    return os.read(ours, 100_000).decode()


@pytest.mark.parametrize(
    "arguments",
    [
        ["save"], ["save", "x", "--decison", "y"], ["save", "x", "--todo"], ["save", "x", "--date", "2026-02-30"],
        ["save", "x" * 600], ["save", "x", "--replace"], ["show", "nothing"], ["search"], ["search", "x", "-n", "0"],
        ["search", "(", "--regex"], ["backlog", "done", "x"], ["restore", "x"], ["context", "--budget", "5"],
        ["capture", "missing.jsonl"], ["bank", "update", "progress"], ["rule"], ["nonsense"],
    ],
)  # fmt: skip
def test_bad_input_gets_one_line_and_changes_nothing(run, root, write, arguments):
    write("memory/a.md", "text")
    done = run(*arguments, ok=False)
    assert not done.stdout and done.stderr.count("\n") == 1 and done.stderr.startswith("memkit: ")
    assert [path.name for path in root.rglob("*.md")] == ["a.md"]


@pytest.mark.parametrize(
    "setting", ["engine = 'fast'", "budjet = 1", "folders = 'x'", "= broken", "projects = {'' = 'off'}"]
)
def test_a_wrong_setting_is_named(run, write, setting):
    write("memkit/config.toml", setting)
    assert "config.toml" in run("search", "x", ok=False).stderr


def test_text_that_starts_with_a_dash(run):
    run("save", "--no-verify is wrong", "--learned", "--force loses commits", "--todo", "-n")
    assert "--force" in run("search", "--force", "-n1").stdout and "--force" in run("search", "-force loses").stdout


def test_no_match_is_no_error_and_stdin_is_left_alone(run):
    done = run("search", "nothing")
    assert (done.stdout, done.stderr) == ("", "No notes match.\n") and json.loads(
        run("search", "x", "--json").stdout
    ) == []
    with subprocess.Popen([MEMKIT, "save", "Title"], stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0


def test_ten_hits_fit_their_budget(run, write):
    for number in range(12):
        header = f"---\nproject: {'p' * 90}\n---\n"
        write(f"memory/{'long-' * 30}{number}.md", header + "padding " * 50 + "zebra " + "padding " * 50)
    text = run("search", "zebra").stdout
    assert len(text) <= 2500 and text.count("zebra") == 10
    hit = json.loads(run("search", "zebra", "--json").stdout)[0]
    assert {"id", "path", "title", "date", "project", "tags", "score", "line", "snippet"} <= hit.keys()


def test_colour_only_on_a_terminal_and_never_a_notes_own(run, write):
    write("memory/a\x1b[2J.md", "---\nproject: \x1b[31mp\n---\n# T\x1b]0;x\x07\nzebra \x1b[2J \x9b1m\n")
    assert "\x1b[1;33mzebra" in on_a_terminal("search", "zebra")
    for arguments in (["search", "zebra"], ["show", "a"], ["recent"], ["recent", "--json"], ["search", "zebra", "-l"]):
        assert not {"\x1b", "\x07", "\x9b"} & set(on_a_terminal(*arguments, NO_COLOR="1") + run(*arguments).stdout)


def test_memory_search_prints_paths_unless_claude_asks(run, write):
    path = write("memory/é.md", "zebra")
    assert run("zebra", program="memory-search", env={"LC_ALL": "C", "PYTHONUTF8": "0"}).stdout == f"{path}\n"
    assert run("zebra", program="memory-search", env={"CLAUDECODE": "1"}).stdout == run("search", "zebra").stdout


def test_completion(run, write):
    write("memory/2026-01-01-zebra.md", "")
    for words, expected in (("memkit sh", "show"), ("memkit show 2026", "2026-01-01-zebra")):
        env = {"_MEMKIT_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert f"plain,{expected}\n" in run(env=env).stdout


def test_grep_as_the_default_writes_no_database(run, write, root):
    write("memkit/config.toml", "engine = 'grep'")
    run("save", "Zebra")
    assert all("zebra" in run(*command).stdout for command in (["search", "Zebra"], ["recent"], ["context"]))
    assert not list(root.rglob("*.db"))


def test_a_slip_of_the_hand_changes_nothing(run, memory):
    memory.save("Shell habits")
    for command in ("forget", "save"):
        assert "Usage" in run(command, "-h").stdout
    for slip in (["forget", "-s"], ["save", "T", "--todo", "a", "b"], ["backlog", "--project", "x", "add", "T"]):
        run(*slip, ok=False)
    assert len(memory.recent()) == 1 and not memory.backlog.list()
