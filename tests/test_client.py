"""The real Claude Code client, offline, against a scripted model. Set MEMKIT_TEST_CLAUDE to its path."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from drive_claude import tool

CLAUDE = os.environ.get("MEMKIT_TEST_CLAUDE")
REPOSITORY = Path(__file__).parent.parent
pytestmark = pytest.mark.skipif(not CLAUDE, reason="MEMKIT_TEST_CLAUDE is not set")
DRIVER = """
import dataclasses, json, sys
sys.path.insert(0, sys.argv[1])
import drive_claude
drive_claude.isolate()
print(json.dumps(dataclasses.asdict(drive_claude.drive(**json.loads(sys.argv[2])))))
"""


@pytest.fixture
def project(repo):
    return repo("bridge", "git@example.com:acme/bridge.git")


@pytest.fixture
def claude(home, project, settle):
    """One run of the client. By default it may do only what is allowed, and memkit is not on its PATH."""

    def claude(*args, turns=(), side="ok", **env):
        if "-p" in args:
            args = (*args, "--permission-mode", "default")
        call = {"claude": CLAUDE, "home": str(home), "cwd": str(project), "args": args}
        call |= {"turns": turns, "side": side, "env": env}
        command = [sys.executable, "-c", DRIVER, REPOSITORY / "tests", json.dumps(call)]
        run = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=150).stdout)
        assert run["returncode"] == 0, run["stdout"] + run["stderr"]
        settle()
        return run

    return claude


def bash(command):
    return [tool("Bash", command=command)]


def heard(request):
    return json.dumps(request["messages"], ensure_ascii=False)


def first(run):
    return heard(next(request for request in run["requests"] if request.get("tools")))


def results(run):
    blocks = [b for m in run["requests"][-1]["messages"] if isinstance(m["content"], list) for b in m["content"]]
    return [(bool(b.get("is_error")), str(b["content"])) for b in blocks if b["type"] == "tool_result"]


def taught(name):
    """The very command that CLAUDE.md.example shows."""
    return re.search(rf"`(~/\.claude/scripts/{name} [^`]+)`", (REPOSITORY / "CLAUDE.md.example").read_text())[1]


@pytest.mark.parametrize("sandbox", [False, True])
def test_the_next_session_knows_what_this_one_saved(run, claude, root, write, sandbox):
    if sandbox:
        if not shutil.which("bwrap"):
            pytest.skip("the sandbox needs bubblewrap")
        on = {"enabled": True, "autoAllowBashIfSandboxed": False, "allowUnsandboxedCommands": False}
        write("settings.json", json.dumps({"sandbox": on}))
    run("init")
    save = taught("memory-save.sh").replace("What was chosen, and why", "Long polling: webhooks need a public address")
    turns = [bash(taught("memory-backlog.sh")), bash(save), bash("touch ~/.claude/probe"), "Done."]
    one = claude("-p", "Build the bridge", "--allowedTools", "Bash(touch *)", turns=turns)
    assert "memory-save.sh" in first(one)
    assert [failed for failed, _ in results(one)[:2]] == [False, False], results(one)
    assert not sandbox or not (root / "probe").exists()
    [note] = (root / "memory").glob("*.md")
    assert f"Voice messages (acme/bridge) [notes](memory/{note.name})" in (root / "BACKLOG.md").read_text()

    show = taught("memory-show.sh").replace("ID", "telegram")
    two = claude("-p", "Hello", turns=[bash(taught("memory-search.sh")), bash(show), "Found it."])
    assert "(in progress) Voice messages" in first(two) and "TODO:\\n  - What is left" in first(two)
    [(failed, hits), (_, text)] = results(two)
    assert not failed and note.stem in hits and "webhooks need a public address" in text


def test_what_reaches_every_session_still_needs_approval(run, claude, root):
    run("init")
    refused = results(claude("-p", "Hello", turns=[bash(taught("memkit")), "Done."]))
    assert refused[0][0] and "Learned rules" not in (root / "CLAUDE.md").read_text()


def test_a_session_with_no_save_is_handed_over(run, claude, root, project):
    run("init")
    (project / "check.sh").write_text("echo 'ValueError: frobnicator width must be even' >&2; exit 1\n")
    fix = [tool("Write", file_path=str(project / "check.sh"), content="echo fine\n")]
    answer = "The width was odd because of the border, so I rounded it up.\n\nNext steps:\n- Document the border rule"
    turns = [bash("sh check.sh"), [tool("Read", file_path=str(project / "check.sh"))], fix, bash("sh check.sh"), answer]
    session = "11111111-2222-4333-8444-555555555555"
    allow = ("--allowedTools", "Bash(sh *),Write")
    claude("-p", "Make the layout check pass", "--session-id", session, *allow, turns=turns, MEMKIT="on")
    summary = "<summary>\n1. Primary Request and Intent: make the layout check pass.\n</summary>"
    claude("-p", "/compact", "--resume", session, turns=[summary], side=summary, MEMKIT="on")
    assert "compact_boundary" in next(root.glob("projects/*/*.jsonl")).read_text()
    resumed = claude("-p", "Thanks", "--resume", session, turns=["You are welcome."], MEMKIT="on")
    assert first(resumed).count("<memkit-briefing>") == 1 and "Where this conversation stands" in first(resumed)
    assert len(list(root.glob("memory/captured/*.md"))) == 1

    (project / "check.sh").write_text("echo 'ValueError: frobnicator width must be even' >&2; exit 1\n")
    later = claude("-p", "Hello", *allow, turns=[bash("sh check.sh"), "Seen before."])
    assert "frobnicator width must be even" in first(later) and "Document the border rule" in first(later)
    assert "met this error before" in heard(later["requests"][-1])
    assert len(list(root.glob("memory/captured/*.md"))) == 1  # That run was scripted.
    assert not run("logs").stdout


def test_a_matching_prompt_is_offered_its_note(run, claude, project):
    run("init")
    run("save", "Kafka consumer rebalance storm", "--resolved", "Raised max.poll.interval.ms to stop it", cwd=project)
    told = first(claude("-p", "the kafka consumer is stuck in a rebalance storm again", turns=["I see."]))
    assert "<memkit-recall>" in told
    assert "<memkit-" not in first(claude("-p", "kafka consumer rebalance storm", turns=["I see."], MEMKIT="off"))


def test_the_mcp_server(claude, root):
    server = {"mcpServers": {"memkit": {"command": sys.executable, "args": ["-m", "memkit", "mcp"]}}}
    save = tool("mcp__memkit__save", title="Retry policy", decisions=["Back off \\ exponentially"])
    turns = [[save], [tool("mcp__memkit__search", query="retry")], "Done."]
    done = claude("-p", "Hello", "--mcp-config", json.dumps(server), "--allowedTools", "mcp__memkit", turns=turns)
    assert "retry-policy" in results(done)[1][1] and "acme/bridge" in results(done)[1][1]


def test_a_skill_runs_its_command_unasked(run, claude):
    run("init")
    done = claude("-p", "/memkit-status", turns=[bash("~/.claude/scripts/memkit status"), "Fine."])
    assert "report it briefly" in first(done)
    assert not results(done)[0][0] and "acme/bridge" in results(done)[0][1]


def test_the_plugin(run, claude, project):
    for folder in (REPOSITORY, REPOSITORY / "templates/plugin"):
        claude("plugin", "validate", "--strict", str(folder))
    claude("plugin", "marketplace", "add", str(REPOSITORY))
    claude("plugin", "install", "memkit@memkit")
    run("backlog", "add", "Voice messages", cwd=project)
    stream = ("-p", "Hello", "--output-format", "stream-json", "--verbose")
    assert ["needs memkit itself" in claude(*stream)["stdout"] for _ in range(2)] == [True, False]

    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    alone = claude("-p", "/memkit:recall voice", turns=[bash("memkit search 'voice'"), "Nothing."], PATH=path)
    assert "Voice messages" in first(alone) and "memkit backlog add" in first(alone) and not results(alone)[0][0]
    run("init")
    both = first(claude("-p", "Hello", PATH=path))
    assert both.count("<memkit-briefing>") == both.count("## Memory (memkit)") == 1


def test_a_store_somewhere_else(run, claude, home):
    elsewhere = {"CLAUDE_CONFIG_DIR": str(home / "my config")}
    run("init", env=elsewhere)
    command = re.search(r"`(.*memory-backlog\.sh[^`]+)`", (home / "my config/CLAUDE.md").read_text())[1]
    assert shlex.split(command)[0].startswith(str(home / "my config"))
    assert not results(claude("-p", "Hello", turns=[bash(command), "Done."], **elsewhere))[0][0]
    assert "Voice messages" in (home / "my config/BACKLOG.md").read_text()
