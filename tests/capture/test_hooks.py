"""Capture, hand-over and recall, through the real hook process."""

import os
import pty
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from capture.transcripts import Transcript

SECRET = "ghp_" + "a1B2" * 9
MEMKIT = Path(sys.executable).with_name("memkit")


@pytest.fixture
def session(root, home):
    def session(id="one", cwd=home / "work", **options):
        return Transcript(root / f"projects/work/{id}.jsonl", cwd=cwd, time=time.time() - 600, **options)

    return session


@pytest.fixture
def captured(root):
    return lambda: sorted(root.glob("memory/**/captured/*.md"))


@pytest.fixture
def client():
    """A process that stands for a running Claude Code."""
    with subprocess.Popen(["sleep", "120"]) as process:
        yield process
        process.kill()


def test_one_note_grows_under_one_name(hook, session, captured):
    transcript = session().user("Add retries to the client").edit("client.py")
    hook("Stop", last_assistant_message="Added three retries with jitter.")
    transcript.record({"type": "cost-state"})
    hook("SessionEnd")
    [path] = captured()
    assert "three retries with jitter" in path.read_text()
    transcript.claude("Added three retries with jitter.").work("Now add a timeout", "The timeout is ten seconds.")
    hook("Stop")
    assert captured() == [path] and "ten seconds" in path.read_text() and path.read_text().count("jitter") == 1
    full = path.read_text()
    transcript.path.write_bytes(transcript.path.read_bytes()[:900])
    hook("Stop")
    assert path.read_text() == full


def test_a_crashed_session_is_picked_up_and_old_history_is_not(hook, session, captured):
    session("ancient").work("An old job", "Finished long ago.")
    hook("SessionStart", source="startup")
    session().work(answer="Added retries.\n\nNext steps:\n- Tune the jitter")
    assert "Tune the jitter" in hook("SessionStart", "two", source="startup") and len(captured()) == 1
    assert not hook("SessionStart", "two", source="resume")


def test_a_fork_and_a_lost_state_make_no_duplicates(run, session, captured, root):
    parent = session().work()
    parent.fork(parent.path.with_name("idle.jsonl"))
    parent.fork(parent.path.with_name("fork.jsonl")).work("Try a circuit breaker", "The breaker opens after five.")
    run("capture", "--all")
    texts = [path.read_text() for path in captured()]
    assert len(texts) == 2 and sum("three retries" in text for text in texts) == 1
    assert "0 of 0" in run("capture", "--all").stdout
    shutil.rmtree(root / "memkit/state")
    run("capture", "--all")
    assert [path.read_text() for path in captured()] == texts


def test_an_edited_note_stays_and_later_turns_are_kept(hook, session, captured):
    transcript = session().work()
    hook("Stop")
    [path] = captured()
    path.write_text(edited := path.read_text().replace("three", "my own"))
    transcript.user("Why jitter?").claude("It spreads the load, because clients retry together.")
    hook("Stop")
    [later] = set(captured()) - {path}
    assert path.read_text() == edited and "spreads the load" in later.read_text() and "three" not in later.read_text()


@pytest.mark.parametrize("how", ["delete", "forget", "forget the written note"])
def test_it_never_comes_back(run, hook, session, captured, how):
    transcript = session().work()
    hook("Stop")
    run("save", "Summary", env={"CLAUDE_CODE_SESSION_ID": "one"})
    if how == "delete":
        captured()[0].unlink()
    else:
        run("forget", "captured/" if how == "forget" else "summary")
        run("trash", "empty")
    transcript.work("More", "More done.")
    hook("Stop")
    run("capture", "--all")
    run("capture", transcript.path)
    assert not captured()


def test_the_right_hand_over(hook, session, client, run):
    alive = {"CLAUDE_PID": str(client.pid)}
    hook("SessionStart", "over", source="startup")
    session("over").work("Start on an older job for the client", "Done.\n\nNext steps:\n- Finish the old job")
    hook("SessionEnd", "over")
    hook("SessionStart", source="startup", env=alive)
    transcript = session()
    transcript.time += 100
    transcript.work("Start on a newer job for the client", "Done.\n\nNext steps:\n- Finish the new job")
    hook("Stop", env=alive)

    beside = hook("SessionStart", "beside", source="startup")
    assert "Finish the old job" in beside and "Finish the new job" not in beside and "Still running" in beside
    assert "Finish the new job" in hook("SessionStart", source="compact", env=alive).split("## Other")[0]
    run("save", "Latest of all", "--todo", "Unrelated")
    hook("SessionEnd", reason="clear", env=alive)
    cleared = hook("SessionStart", "next", source="clear", env=alive)
    assert "Finish the new job" in cleared.split("## Other")[0] and "Still running" not in cleared


def test_written_text_and_the_newer_todo(hook, session, run, memory):
    hook("UserPromptSubmit", prompt="go")
    run(
        "save",
        "Summary",
        "--decision",
        "Written choice",
        "--todo",
        "Written todo",
        env={"CLAUDE_CODE_SESSION_ID": "one"},
    )
    transcript = session()
    transcript.time = time.time()
    transcript.work(answer="Done.\n\nNext steps:\n- Captured todo is here")
    hook("Stop")
    assert "Written todo" in memory.context() and "Captured todo" not in memory.context()
    hook("UserPromptSubmit", prompt="go on")
    text = memory.context()
    assert (
        "Written choice" in text and "Captured todo" in text and "Written todo" not in text and "captured/" not in text
    )


def test_off_means_off(run, hook, session, captured, home):
    run("init")
    session("silenced").work()
    assert not hook("Stop", "silenced", env={"MEMKIT": "off"}, raw=True)
    session("scripted", entrypoint="sdk-cli").work()
    hook("Stop", "scripted", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    for mode in ("off", "private"):
        (home / mode).mkdir()
        run("project", mode, cwd=home / mode)
        session(mode, cwd=home / mode).work()
    hook("Stop", "off", cwd=home / "off")
    run("capture", "--all")
    assert [".private" in str(path) for path in captured()] == [True]
    hook("Stop", "scripted", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "MEMKIT": "on"})
    assert len(captured()) == 2


def test_secrets_reach_nothing(run, hook, session, root, write, home):
    write(
        "memkit/config.toml",
        f'summariser = ["sh", "-c", "cat > {home}/given; echo {SECRET[:4]}\'\'{SECRET[4:]} is it"]',
    )
    hook("UserPromptSubmit", prompt=f"use {SECRET}")
    session().user(f"{SECRET} is the token").bash(f"deploy {SECRET}", f"Error: {SECRET}", failed=True).edit("a.py")
    hook("Stop", last_assistant_message=f"I used {SECRET}.")
    hook("SessionEnd")
    run("backlog", "add", SECRET)
    run("rule", "add", SECRET)
    assert "GitHub token" in run("save", SECRET, "--tag", SECRET, "--type", SECRET, "--todo", SECRET).stderr
    run("search", "token")
    for path in [home / "given", *root.rglob("*")]:
        if path.is_file() and path.suffix != ".jsonl" and path.name != "config.toml":
            assert SECRET[4:].lower() not in path.name + path.read_text("latin-1").lower(), path


@pytest.mark.parametrize(
    ("script", "logged"),
    [("echo '## Learned'; echo - summarised $MEMKIT", ""), ("exit 3", "status 3"), ("sleep 60", "seconds")],
)
def test_the_summariser(run, hook, session, captured, write, home, script, logged):
    write("memkit/config.toml", f'summariser = ["sh", "-c", "echo >> {home}/runs; {script}"]\nsummariser_seconds = 1')
    session().work()
    for event in ("Stop", "SessionEnd", "SessionEnd"):
        hook(event)
    text = captured()[0].read_text()
    assert ("summarised off" in text) != bool(logged) and "three retries" in text
    assert (home / "runs").read_text() == "\n" and logged in run("logs").stdout


@pytest.mark.parametrize(
    "stdin", ["", "\x00garbage", "[]", '{"hook_event_name": []}', '{"hook_event_name": "Stop", "session_id": "../x"}']
)
def test_garbage_never_fails_a_hook(run, settle, stdin):
    done = run("hook", stdin=stdin)
    settle()
    assert not done.stdout + done.stderr


def test_a_failure_is_told_once(hook, write, session):
    config = write("memkit/config.toml", "budget = 'lots'")
    session().work()
    assert not hook("Stop", raw=True)
    config.unlink()
    assert "budget must be" in hook("SessionStart", source="startup", raw=True)["systemMessage"]
    assert "systemMessage" not in hook("SessionStart", source="startup", raw=True)


def test_recall(hook, memory, run):
    prompt = "the kafka consumer is stuck in a rebalance storm again"
    fix = "`KafkaError: consumer rebalance storm detected` went away with a longer poll interval"
    memory.save("Kafka rebalance storm", resolved=[fix], project="elsewhere")
    assert not hook("UserPromptSubmit", prompt=prompt)
    run("save", "Kafka rebalance storm", "--resolved", fix, env={"CLAUDE_CODE_SESSION_ID": "author"})
    assert not hook("UserPromptSubmit", "author", prompt=prompt)
    assert not hook("UserPromptSubmit", prompt=f"<task-notification>{prompt}</task-notification>")
    offered = hook("UserPromptSubmit", prompt=prompt)
    assert "kafka-rebalance-storm-2" in offered and len(offered) <= 1000
    failure = {
        "tool_input": {"command": "make run"},
        "error": "Exit code 1\nKafkaError: consumer rebalance storm detected",
    }
    assert not hook("UserPromptSubmit", prompt=prompt) and not hook("PostToolUseFailure", **failure)
    hook("SessionStart", source="compact")
    assert "poll interval" in hook("PostToolUseFailure", **failure)


def test_recall_does_not_wait_for_a_build(hook, memory, write):
    memory.save("Kafka rebalance storm", resolved=["The consumer needed a longer poll interval"])
    for number in range(300):
        write(f"memory/{number}.md", f"filler {number}")
    offers = [hook("UserPromptSubmit", prompt="kafka consumer rebalance storm again") for _ in range(2)]
    assert list(map(bool, offers)) == [False, True]


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"])
def test_hooks_load_nothing_heavy(run, memory, session, settle, event):
    memory.save("Note: one", tags=["a b"])
    payload = f'{{"hook_event_name": "{event}", "session_id": "one", "prompt": "a note about this"}}'
    lines = run("hook", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    settle()
    loaded = {line.split("|")[-1].strip() for line in lines}
    assert "memkit.hooks" in loaded and not loaded & {"click", "yaml", "mcp", "watchdog", "subprocess", "numpy"}


def test_init_asks_on_a_terminal_only(run, session, captured, home):
    session().work()
    session("two", cwd=home).work()
    run("init")
    assert not captured()
    ours, theirs = pty.openpty()
    os.write(ours, b"7\n1\n")
    subprocess.run([MEMKIT, "init"], stdin=theirs, stdout=theirs, stderr=theirs, timeout=60, check=True)
    assert b"~/work (1)" in os.read(ours, 10_000) and len(captured()) == 1
    run("init", "--backfill")
    assert len(captured()) == 2


def test_watch(session, captured, home, write):
    def eventually(test):
        deadline = time.monotonic() + 30
        while not test():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    session("old").work()
    (file := home / "work/CLAUDE.local.md").write_text("Mine\n")
    with subprocess.Popen([MEMKIT, "watch", "--context", file], stderr=subprocess.PIPE) as watcher:
        try:
            assert b"Watching" in watcher.stderr.readline()
            session("scripted", entrypoint="sdk-cli").work()
            session().work()
            eventually(lambda: "retries" in file.read_text())
            write("draft", "# Saved by rename").rename(home / ".claude/memory/note.md")
            eventually(lambda: "Saved by rename" in file.read_text())
        finally:
            watcher.terminate()
    assert watcher.returncode == 0 and len(captured()) == 1 and file.read_text().startswith("Mine\n\n<!-- memkit:")


def test_rewound_turns_and_memkits_own_slash_commands_are_left_out(run, session, captured):
    transcript = session().work()
    transcript.user("Switch to MongoDB", parentUuid="p").edit("mongo.py").claude("Switched to MongoDB for good.")
    transcript.user("Add a timeout to the client", parentUuid="p").edit("timeout.py").claude(
        "The timeout is ten seconds."
    )
    transcript.user("<command-message>recall</command-message><command-name>/recall</command-name>")
    transcript.claude("We pay forty million, because of the patents.")
    run("capture", "--all")
    text = captured()[0].read_text()
    assert "three retries" in text and "ten seconds" in text and "ongo" not in text and "million" not in text


def test_a_subagents_changes_are_in_its_parents_note(run, session, captured):
    session().user("Have a subagent rename the config module").claude("It is renamed.")
    helper = session("one/subagents/agent-a")
    helper.tool("Write", {"file_path": f"{helper.cwd}/settings.py"}, isSidechain=True)
    run("capture", "--all")
    assert ["settings.py" in path.read_text() for path in captured()] == [True]


def test_next_steps_outlive_a_small_edit_and_a_hand_edit(hook, session, captured, memory):
    transcript = session().work(answer="Done.\n\nNext steps:\n- Escape commas in names")
    transcript.work("Fix the typo in the readme", "Fixed the typo.")
    hook("Stop")
    memory.pin(captured()[0].stem)
    transcript.user("Thanks, that is all for today").claude("You are welcome.")
    hook("SessionEnd")
    assert "Escape commas" in memory.context().partition("## Pinned")[0]


def test_a_pause_leaves_out_only_what_was_said_during_it(run, hook, session, root):
    transcript = session().work()
    hook("Stop")
    hook("SessionStart", source="resume", env={"MEMKIT": "off"})
    transcript.work("Something confidential", "Confidential answer.")
    hook("SessionStart", source="resume")
    transcript.work("Now add a timeout", "The timeout is ten seconds.")
    hook("SessionEnd")
    text = "".join(path.read_text() for path in root.glob("memory/captured/*"))
    assert "three retries" in text and "ten seconds" in text and "onfidential" not in text


def test_a_killed_client_is_not_running_and_a_failed_capture_is_tried_again(hook, session, client, write):
    hook("SessionStart", source="startup", env={"CLAUDE_PID": str(client.pid)})
    session().work(answer="Done.\n\nNext steps:\n- Tune the jitter")
    client.kill()  # And not waited for, so its number is still taken.
    briefing = hook("SessionStart", "two", source="startup")
    assert "Tune the jitter" in briefing and "Still running" not in briefing
    session("two").work(answer="Done.\n\nNext steps:\n- Measure the latency")
    config = write("memkit/config.toml", "broken")
    hook("SessionEnd", "two")
    config.unlink()
    assert "Measure the latency" in hook("SessionStart", "three", source="startup")


def test_a_backfill_of_many_projects(run, root, captured, home):
    for number in range(45):
        Transcript(root / f"projects/p{number % 3}/s{number}.jsonl", cwd=home / str(number % 3)).work(f"Job {number}")
    assert "45 of 45" in run("capture", "--all").stdout and len(captured()) == 45
    assert len((root / "memory/.projects.jsonl").read_text().splitlines()) == 3


def test_hooks_follow_no_link_that_the_sandbox_could_have_made(run, hook, session, root, write, home):
    settings, rules = write("settings.json", "{}"), root / "rules"
    os.utime(settings, (0, 0))
    rules.mkdir()
    write("memory/banks/global/.journal", '{"progress.md": ["{}", "planted"]}')
    (root / "memory/banks/global/progress.md").symlink_to(settings)
    (root / "memory/captured").symlink_to(rules)
    session().work()
    for event in ("SessionStart", "Stop"):
        hook(event, source="startup")
    shutil.rmtree(root / "memkit/state/sessions")
    (root / "memkit/state/sessions").symlink_to(root)
    hook("SessionEnd")
    assert settings.read_text() == "{}" and not list(rules.iterdir()) and "is a link" in run("logs").stdout


def test_an_outdated_digest_does_not_bring_back_what_a_subagent_did_while_off(hook, session, captured, write):
    hook("SessionStart", source="startup")
    transcript, helper = session().work(), session("one/subagents/agent-a")
    helper.tool("Write", {"file_path": f"{helper.cwd}/layoffs.md"}, isSidechain=True)
    os.utime(helper.path, (transcript.time,) * 2)
    hook("UserPromptSubmit", env={"MEMKIT": "off"})
    hook("UserPromptSubmit")
    transcript.work("Now add a timeout", "The timeout is ten seconds.")
    write("memkit/state/sessions/one.digest", '{"digest": "{}"}')
    hook("Stop")
    assert "ten seconds" in captured()[0].read_text() and "layoffs" not in captured()[0].read_text()
