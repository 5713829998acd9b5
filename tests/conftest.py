"""Every test runs in a temporary home, with real files and real processes."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memkit import Memory

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can reach the real ~/.claude, nor inherit a running session."""
    home = tmp_path / "home"
    (home / "work").mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "XDG_", "GIT_CONFIG", "GIT_DIR")) or name in ("MEMKIT", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.chdir(home / "work")
    return home


@pytest.fixture
def root(home):
    return home / ".claude"


@pytest.fixture
def memory():
    return Memory()


@pytest.fixture
def write(root):
    """Put a file in the store by hand: write("memory/a.md", "text")."""

    def write(name, content):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def run():
    """Run the real command: run("search", "words").stdout. It must succeed unless `ok` is false."""

    def run(*arguments, stdin="", cwd=None, env=None, ok=True, program="memkit"):
        done = subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            input=stdin,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def git():
    def git(folder, *arguments):
        command = ["git", "-C", folder, "-c", "init.defaultBranch=main", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return git


@pytest.fixture
def repo(home, git):
    """Make a repository with one commit: repo("bridge", "git@example.com:acme/bridge.git")."""

    def repo(name, remote=None):
        folder = home / name
        folder.mkdir(parents=True)
        git(folder, "init")
        git(folder, "commit", "--allow-empty", "-m", f"Start {name} {remote}")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    return repo


@pytest.fixture
def settle(home):
    """Wait until no process that this test started is left, such as a hook's detached child."""

    def ours():
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                started_here = f"HOME={home}\0".encode() in environment.read_bytes()
                if started_here and b"memkit\0hook" in environment.with_name("cmdline").read_bytes():
                    return True
        return False

    def settle():
        deadline = time.monotonic() + 60
        while ours():
            assert time.monotonic() < deadline, "a process has outlived its job"
            time.sleep(0.02)

    return settle


@pytest.fixture
def hook(run, root, settle):
    """Send one event to the real hook, and return what it injects."""

    def hook(event, session="one", *, cwd=None, env=None, raw=False, **fields):
        transcript = root / "projects/work" / f"{session}.jsonl"
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd or Path.cwd())}
        done = run("hook", stdin=json.dumps({**payload, "transcript_path": str(transcript), **fields}), env=env)
        settle()
        assert not done.stderr
        answer = json.loads(done.stdout or "{}")
        return answer if raw else answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    return hook
