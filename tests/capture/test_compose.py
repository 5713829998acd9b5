from pathlib import Path

import pytest
from capture.transcripts import Transcript

from memkit.capture import reader
from memkit.capture.compose import Draft, compose
from memkit.capture.digest import Digest

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.fixture
def session(tmp_path: Path) -> Transcript:
    return Transcript(tmp_path / "abc.jsonl")


def composed(session: Transcript, last_answer: str = "") -> Draft | None:
    digest = Digest()
    reader.read(digest, session.path)
    state = digest.to_json()
    draft = compose(digest, last_answer)
    assert digest.to_json() == state
    return draft


def note(session: Transcript, last_answer: str = "") -> Draft:
    draft = composed(session, last_answer)
    assert draft
    return draft


def section(session: Transcript, name: str) -> str:
    return note(session).body.partition(f"## {name}\n")[2].partition("\n## ")[0]


def test_a_debugging_session_reads_as_a_hand_over(session: Transcript) -> None:
    session.user("Hey Claude, can you please fix the crash in the importer?")
    session.bash("pytest -q", "collecting\nE   KeyError: 'sku'\n1 failed", failed=True)
    session.claude("Old exports call that column `code`. Let me map it.").edit("importer.py")
    session.bash("cd /home/dev/shop && pytest", "9 passed").bash("git commit -am 'Accept old exports'")
    session.claude("Perfect! Old exports now load.\n\n**Next steps:**\n1. Re-import March")
    assert note(session) == Draft(
        title="Fix the crash in the importer",
        body="## Context\n- Asked: Hey Claude, can you please fix the crash in the importer?\n\n"
        "## Resolved\n- Old exports now load.\n"
        "- `pytest -q` failed: `KeyError: 'sku'`. Old exports call that column `code`."
        " Then edited `importer.py`.\n\n"
        "## TODO\n- Next steps: Re-import March\n\n"
        "## Commits\n- Accept old exports\n\n"
        "## Files\n- `importer.py`\n\n"
        "## Commands\n- `cd /home/dev/shop && pytest`\n",
        files=["importer.py"],
        type="bugfix",
        difficulty=0.15,
    )


def test_trivial_sessions_get_no_note(session: Transcript) -> None:
    assert composed(session) is None
    assert composed(session.user("<command-name>/model</command-name>")) is None
    assert composed(session.user("Summarise this: " + "talk " * 900).claude("They talked. " * 90)) is None


def test_the_last_answer_counts_once_whether_or_not_it_is_on_disk(session: Transcript) -> None:
    answer = "Retries now back off, because the API throttles bursts."
    early = note(session.user("Add retries").edit("client.py"), answer)
    assert early == note(session.claude(answer), answer) == note(session)
    assert early.body.count("throttles") == 1


def test_only_edits_that_succeeded_count_and_a_refusal_is_no_failure(session: Transcript) -> None:
    session.work().edit("/etc/hosts").tool("Bash", {"command": "npm i"}, REFUSAL + "use pnpm", failed=True)
    assert note(session).difficulty == 0.02
    assert "Declined `npm i`, saying: use pnpm" in section(session, "Decisions")
    assert note(session.edit("missing.py", failed=True)).files == ["client.py", "/etc/hosts"]


def test_corrections_and_short_replies_keep_their_sense(session: Transcript) -> None:
    session.work(answer="Added. Shall I drop the old client?").user("yes").claude("Dropped.").user("use httpx")
    assert 'yes (to "Shall I drop the old client?")\n- Then: use httpx' in section(session, "Context")


def test_a_pasted_log_is_reduced_to_its_error(session: Transcript) -> None:
    log = "12:00:01 GET /cart 200\n" * 40
    session.work(f"Checkout is broken again\n\n{log}TypeError: total is null\n{log}")
    assert section(session, "Context") == "- Asked: Checkout is broken again `TypeError: total is null`\n"


def test_a_next_step_closes_with_more_work_and_a_todo_when_it_is_done(session: Transcript) -> None:
    session.work(answer="Added. You'll need to raise the timeout. TODO: document the backoff settings.")
    assert "timeout" in section(session.user("Why three?").claude("It is the usual number."), "TODO")
    session.work("Raise it", "Raised it to a minute.")
    assert section(session, "TODO") == "- TODO: document the backoff settings.\n"
    assert not section(session.work("Docs too", "Documented the backoff settings."), "TODO")


def test_a_report_that_nothing_is_left_is_no_todo(session: Transcript) -> None:
    answer = "Resolved the follow-up from review. I haven't changed the API.\n\n## Remaining\n- None"
    assert not section(session.work(answer=answer), "TODO")


def test_unfinished_tasks_and_an_interrupted_request_are_open(session: Transcript) -> None:
    session.work().user("Now add metrics")
    for number, subject in enumerate(["Count retries", "Draw the dashboard"], 1):
        session.tool("TaskCreate", {"subject": subject}, f"Task #{number} created")
    session.tool("TaskUpdate", {"taskId": "1", "status": "completed"}).user("[Request interrupted by user]")
    assert section(session, "TODO") == "- Draw the dashboard\n- Stopped before finishing: Now add metrics\n"


def test_a_check_is_open_until_it_passes_even_behind_a_pipe(session: Transcript) -> None:
    session.user("Add retries").edit("client.py").bash("grep -r nothing .", failed=True)
    session.bash("pytest | tail -3", "2 failed, 5 passed in 1s").claude("Added.")
    assert section(session, "TODO") == "- `pytest | tail -3` failed when last run: `2 failed, 5 passed`\n"
    assert not section(session.bash("pytest | tail -3", "0 failed, 7 passed").claude("Green."), "TODO")


def test_a_fix_that_was_never_checked_says_so(session: Transcript) -> None:
    session.user("Start it").bash("python app.py", "ImportError: no yamlx", failed=True).edit("app.py")
    assert "`ImportError: no yamlx`. Then edited `app.py`. Not run again." in section(session, "Resolved")
    session.bash("python app.py 2>&1 | tail", "ImportError: no yamlx").claude("Gave up on it.")
    assert "ImportError" not in section(session, "Resolved")
    assert "ImportError" in section(session, "TODO")


def test_a_compaction_summary_is_taken_by_its_parts(session: Transcript) -> None:
    session.compact(
        "1. Primary Request and Intent:\n   - Move billing to the new ledger\n"
        "4. Errors and fixes:\n   - Totals drifted: switched to `Decimal`\n"
        "7. Pending Tasks:\n   - Port refunds\n   - Port invoices - COMPLETED\n\n"
        "If you need specific details, ask."
    )
    assert note(session).title == "Move billing to the new ledger"
    assert "`Decimal`" in section(session, "Resolved")
    assert section(session, "TODO") == "- Port refunds\n"
    assert not section(session.work("Go on", "Refunds are ported."), "TODO")


def test_plans_choices_pull_requests_and_documentation(session: Transcript) -> None:
    session.user("Speed up the cart")
    session.tool("WebFetch", {"url": "https://x.test/ttl", "prompt": "Default TTL?"}, "Keys never expire.")
    session.tool("AskUserQuestion", {}, toolUseResult={"answers": {"Which cache?": "Redis"}})
    session.tool("ExitPlanMode", {"plan": "# Plan: Cache the cart totals\n- Key totals by `cart_id`"})
    body = "$(cat <<'EOF'\nTotals were recomputed on each `GET /cart`.\nEOF\n)"
    session.bash(f'gh pr create --title "Cache totals" --body "{body}"', "https://x.test/shop/pull/7")
    assert note(session).title == "Cache the cart totals"
    assert section(session, "Decisions") == "- Which cache? Chose: Redis\n- Key totals by `cart_id`\n"
    assert section(session, "Commits") == "- Cache totals\n- https://x.test/shop/pull/7\n"
    assert section(session, "References") == "- https://x.test/ttl (Default TTL?): Keys never expire.\n"
    assert "recomputed" in note(session).body
    assert note(session.record({"type": "ai-title", "aiTitle": "Faster cart"})).title == "Faster cart"


def test_nothing_from_memkit_or_the_client_gets_in(session: Transcript) -> None:
    session.user("<memkit-briefing>ECHO</memkit-briefing><ide_selection>ECHO</ide_selection>Add retries")
    session.user("ECHO", isMeta=True).user("<system-reminder>ECHO</system-reminder>")
    session.record({"attachment": {"type": "hook_success", "content": "ECHO"}, "type": "attachment"})
    session.bash("cd x && memkit search ECHO", "Error: ECHO", failed=True).edit("client.py")
    session.tool("Read", {"file_path": "ECHO"}, "ECHO").claude("Added three retries.")
    session.bash("~/.claude/scripts/memory-save.sh 'ECHO'", "ECHO").claude("Saved.")
    session.user("<bash-input>memkit recent</bash-input>").user("<bash-stdout>Error: ECHO</bash-stdout>")
    assert "ECHO" not in repr(note(session))
    assert "Added three retries." in section(session, "Resolved")


def test_quoted_markdown_cannot_break_the_structure(session: Transcript) -> None:
    code = "```python\n# not a heading\nretry(times=3, backoff=2.0, jitter=True)\n```"
    session.work("# Retries\n## TODO\n```\nunclosed", f"# Done\n- ## Added `retry`\n\n{code}\n\n~~~\nopen")
    text, _, quoted = note(session).body.partition("## Code\n")
    assert quoted == code + "\n"
    starts = [line for line in text.splitlines() if line.lstrip("- ").startswith(("#", "```", "~~~"))]
    assert starts == ["## Context", "## Resolved", "## Files"]


def test_saying_that_nothing_is_left_clears_the_earlier_steps(session: Transcript) -> None:
    session.work("Add a job queue", "Added Celery.\n\nNext steps:\n- Set up RabbitMQ")
    assert "## TODO" in composed(session).body
    session.work("No, use a Postgres table", "Switched to a table. Nothing is left to do.")
    assert "## TODO" not in composed(session).body
