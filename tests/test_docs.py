"""The docs' commands and the examples run, and nothing is left undocumented."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from memkit.cli.group import memkit
from memkit.store.config import Config

REPOSITORY = Path(__file__).parent.parent
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


@pytest.fixture
def shell(root, repo):
    shutil.copytree(REPOSITORY / "examples/store", root)
    folder, path = repo("bridge", "git@example.com:acme/bridge.git"), f"{Path(sys.executable).parent}:{os.defpath}"

    def shell(*command):
        done = subprocess.run(
            command, cwd=folder, env={**os.environ, "PATH": path}, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout

    return shell


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())], ids=lambda page: page.name
)
def test_the_docs_commands(shell, page):
    """Blocks marked `console` need a network, a terminal or another program, and have tests of their own."""
    for language, code in re.findall(r"(?s)```(sh|python)\n(.*?)```", page.read_text()):
        assert shell(*(["bash", "-eo", "pipefail"] if language == "sh" else ["python"]), "-c", code)


@pytest.mark.parametrize("example", sorted(REPOSITORY.glob("examples/*.py")), ids=lambda path: path.name)
def test_the_examples(shell, example):
    assert shell("python", example)


def test_every_command_and_setting_is_documented():
    context, commands = click.Context(memkit), (REPOSITORY / "docs/commands.md").read_text()
    for name in memkit.list_commands(context):
        command = memkit.get_command(context, name)
        assert f"memkit {name}" in commands or command.hidden
        assert all(one.epilog for one in (command, *getattr(command, "commands", {}).values()))
    settings = (REPOSITORY / "docs/configuration.md").read_text()
    assert all(re.search(rf"`\[?{key}\]?`", settings) for key in Config._fields)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    assert all((page.parent / link).exists() for link in re.findall(r"\]\((?!https?:)([^)#]+)", text))
