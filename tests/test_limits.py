"""Input past the limits of docs/format.md, with the process capped in memory and processor time."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

MEGABYTES, SECONDS = 600, 20
BOMB = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{f'*{old}, ' * 9}]\n" for old, new in zip("abcdefghijk", "bcdefghijkl", strict=True)
)


def capped(*arguments, stdin=""):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)

    command = [Path(sys.executable).with_name("memkit"), *arguments]
    done = subprocess.run(command, input=stdin, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return done


@pytest.mark.parametrize(
    ("name", "text", "arguments", "said"),
    [
        ("memory/big.md", "zebra " * 900_000, ["search", "zebra"], "over 5 MB"),
        ("BACKLOG.md", "- [ ] zebra\n" + "# h\n" * 1_200_000, ["backlog", "done", "zebra"], "100,000 lines"),
        ("memkit/config.toml", "folders = " + "[" * 100_000, ["recent"], "not valid TOML"),
        ("settings.json", "[" * 100_000, ["init"], "not valid JSON"),
    ],
    ids=["note", "backlog", "config", "settings"],
)
def test_a_file_past_a_limit_is_named_and_unchanged(write, name, text, arguments, said):
    path = write(name, text)
    assert said in capped(*arguments).stderr and path.read_text() == text


@pytest.mark.parametrize("head", [BOMB + "tags: *l", "tags: " + "[" * 50_000, "tags:\n" + "- " * 30_000], ids=len)
def test_no_header_keeps_a_note_from_being_found(write, head):
    write("memory/a.md", f"---\n{head}\n---\nzebra")
    assert "a.md" in capped("search", "zebra", "-l").stdout


def test_a_long_query_and_a_deep_backlog_are_answered(write):
    write("memory/a.md", "zebra")
    assert "a.md" in capped("search", "-l", "zebra " + 'x "y (' * 20_000).stdout
    write("BACKLOG.md", "".join(f"{'  ' * depth}- [ ] item {depth}\n" for depth in range(2000)))
    assert "item 0" in capped("context").stdout


def test_a_note_is_never_made_too_large_to_read(memory):
    assert "1,000,000 characters" in capped("save", "Big", "--stdin", stdin="x" * 5_000_000).stderr
    note = memory.save("Big", body="迁" * 999_000)
    before = note.text
    assert "5 MB" in capped("save", "--to", "big", "--stdin", stdin="移" * 999_000).stderr
    assert memory.get("big").text == before and not memory.trash.list()
