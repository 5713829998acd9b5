import json
import random
from pathlib import Path

import pytest
from capture.transcripts import Transcript

from memkit.capture import reader
from memkit.capture.compose import LONGEST_BODY, compose
from memkit.capture.digest import Digest
from memkit.store import transcript

TOKEN = "ghp" + "_" + "aB3dE5gH7" * 4


@pytest.fixture
def session(tmp_path: Path) -> Transcript:
    return Transcript(tmp_path / "abc.jsonl")


def digested(session: Transcript, inherited: frozenset[str] = frozenset()) -> Digest:
    digest = Digest(inherited)
    reader.read(digest, session.path)
    return digest


def busy(session: Transcript, n: int) -> Transcript:
    session.user(f"Make import {n} faster, and never use threads. " * 9)
    session.bash(f"pytest t{n}.py", f"KeyError: 'row{n}'", failed=True)
    session.claude(f"The issue is that row {n} has no key.").edit(f"src/import_{n}.py")
    session.bash(f"pytest t{n}.py").bash(f"git commit -m 'Speed up import {n}'")
    return session.claude("".join(f"- Cached `lookup_{n}_{i}` because it ran {i} times\n" for i in range(40)))


def test_a_session_is_placed_where_it_started_and_on_its_latest_branch(session: Transcript) -> None:
    session.record({"type": "queue-operation"}).user("Hello", uuid="first")
    session.cwd, session.branch = "/elsewhere", "retries"
    digest = digested(session.claude("Hi"))
    assert (digest.cwd, digest.branch) == ("/home/dev/shop", "retries")
    assert (digest.started, digest.ended) == (1_800_000_001, 1_800_000_002)
    assert transcript.opening(session.path)[:3] == ("/home/dev/shop", False, "first")


@pytest.mark.parametrize("entrypoint", ["cli", "claude-vscode", "claude-desktop", "sdk-cli", "sdk-py"])
def test_only_sdk_runs_are_scripted(session: Transcript, entrypoint: str) -> None:
    session.entrypoint = entrypoint
    assert transcript.opening(session.user("Hello", promptSource="sdk").path).scripted == entrypoint.startswith("sdk")


def test_side_chains_are_not_the_session(session: Transcript) -> None:
    session.user("Find the callers", isSidechain=True)
    assert not digested(session).turn
    assert transcript.opening(session.path) is None
    digest = digested(session.work().claude("A subagent's report", isSidechain=True))
    assert digest.turn == 1
    assert "subagent's" not in digest.to_json()


def test_a_half_written_line_waits_and_a_missing_line_end_does_not(session: Transcript) -> None:
    digest = digested(session.work())
    assert not reader.read(digest, session.raw(b'{"type":"ai-title","aiTi').path)
    assert reader.read(digest, session.raw(b'tle":"Retries"}').path)
    assert (digest.ai_title, digest.offset) == ("Retries", session.path.stat().st_size)


def test_a_giant_line_is_passed_over(session: Transcript, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(transcript, "LONGEST_LINE", 1_000)
    digest = digested(session.user("x" * 5_000).user("The next prompt"))
    assert [prompt.text for prompt in digest.passages["prompt"]] == ["The next prompt"]


def test_reading_in_steps_through_saved_state_equals_reading_at_once(session: Transcript) -> None:
    whole = digested(busy(busy(session, 1).compact("1. Primary Request: faster imports"), 2))
    data, state = session.path.read_bytes(), Digest().to_json()
    session.path.write_bytes(b"")
    for start in range(0, len(data), 211):
        digest = Digest.from_json(state)
        reader.read(digest, session.raw(data[start : start + 211]).path)
        state = digest.to_json()
    assert state == whole.to_json()
    assert compose(Digest.from_json(state)) == compose(whole)


def test_state_and_note_stay_bounded(session: Transcript) -> None:
    for n in range(200):
        busy(session, n)
    digest = digested(session)
    draft = compose(digest)
    assert len(digest.to_json()) < 100_000
    assert draft
    assert len(draft.body) <= LONGEST_BODY
    assert "Make import 0 faster" in draft.body
    assert "lookup_199" in draft.body


def test_no_part_of_a_secret_reaches_the_state(session: Transcript) -> None:
    for padding in range(780, 810, 5):  # across the place where a long prompt is cut
        session.user(f"{'x' * padding} {TOKEN} {'y ' * 900}")
    session.bash(f"deploy {TOKEN}", f"Error: bad key {TOKEN[:9]}\x1b[0m{TOKEN[9:]}", failed=True).edit(TOKEN)
    session.tool("TodoWrite", {"todos": [{"content": f"Rotate {TOKEN}"}]}).compact(f"Use {TOKEN}")
    session.tool("WebFetch", {"url": f"https://x.test/{TOKEN}", "prompt": TOKEN}, TOKEN)
    session.record({"type": "ai-title", "aiTitle": TOKEN}).claude(f"Used {TOKEN}", gitBranch=TOKEN)
    digest = digested(session)
    assert TOKEN[:6] not in digest.to_json() + repr(compose(digest, f"Revoked {TOKEN} as well."))


def test_a_fork_holds_only_its_own_work(session: Transcript, tmp_path: Path) -> None:
    fork = session.work().fork(tmp_path / "fork.jsonl")
    inherited = frozenset(transcript.uuids(session.path))
    assert compose(digested(fork, inherited)) is None
    digest = digested(fork.work("Add a circuit breaker", "Added the breaker."), inherited)
    assert transcript.opening(fork.path).uuid == transcript.opening(session.path).uuid
    assert digest.started > digested(session).ended
    assert "breaker" in digest.to_json()
    assert "retries" not in digest.to_json()


@pytest.mark.parametrize(
    "change", [{"version": 0}, {"offset": "7"}, {"offset": -1}, {"extra": 1}, {"passages": {}}, {"tasks": {"1": 2}}]
)
def test_damaged_state_is_refused(change: dict[str, object]) -> None:
    for text in "", "[]", "null", "{}", json.dumps(json.loads(Digest().to_json()) | change):
        with pytest.raises(ValueError):
            Digest.from_json(text)


def test_records_of_any_shape_never_raise(session: Transcript) -> None:
    busy(session, 1).compact("1. Errors: none").user("<bash-input>make</bash-input>")
    for tool in "TodoWrite", "TaskCreate", "TaskUpdate", "ExitPlanMode", "WebFetch", "AskUserQuestion":
        session.tool(tool, {"todos": [{}], "plan": "# P"}, "#1", toolUseResult={"answers": {"Q": "A"}})
    session.record({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also this"}})
    records = [json.loads(line) for line in session.path.read_bytes().splitlines()]
    junk: list[object] = [None, True, -1, 1e999, [], [[]], [{}], {}, {"type": []}]
    junk += ["", "?", "\ud800", "```", "**", "a:\n- :"]
    rng = random.Random(1)

    def spoil(value: object) -> object:
        if rng.random() < 0.08:
            return rng.choice(junk)
        if isinstance(value, dict):
            return {key: spoil(item) for key, item in value.items()}
        return [spoil(item) for item in value] if isinstance(value, list) else value

    for _ in range(150):
        session.path.write_bytes(rng.randbytes(80) + b"\n" + b"[" * 5_000 + b"\n")
        for record in records:
            session.record(spoil(record))
        digest = Digest.from_json(digested(session).to_json().encode().decode())
        if draft := compose(digest):
            assert (draft.title + draft.body).encode()
