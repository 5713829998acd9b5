"""What is offered unasked, and above all what is not."""

import pytest

from memkit.errors import CacheCold
from memkit.search.index import update as warm
from memkit.search.recall import for_error, for_prompt
from memkit.store.filters import Filter

BRIDGE = """---
project: bridge
---
# Telegram bridge
## Decisions
- Long polling instead of webhooks, since the laptop has no public address.
- Ran the tests, fixed the lint errors, then commit and push.
## Resolved
- `pytest` failed: `ModuleNotFoundError: No module named 'yaml'`. Installed PyYAML.
- `npm start` failed: `Error: listen EADDRINUSE: address already in use 127.0.0.1:3000`. Stopped the old one.
- Got "cannot lock /tmp/run-41/app.db: held by worker 9f3ab27c". Removed the stale lock.
- `tsc` failed: `src/a.ts(3,5): error TS2345: Argument is wrong`. Cast it.
- `make` failed: `Error: 3 tests failed`. Fixed them.
## TODO
- `cargo build` failed: `error: linker cc not found`.
"""


@pytest.fixture(autouse=True)
def notes(write):
    write("memory/bridge.md", BRIDGE)
    write("memory/invoices.md", "# Invoice rounding\nRound each line half to even. Added a test.\n")


@pytest.fixture
def ask(memory):
    def ask(function, *texts, projects=None, skip=()):
        where = Filter(projects=projects)
        return memory.view().consult(lambda catalog: function(catalog, *texts, where=where, skip=set(skip)))

    return ask


@pytest.mark.parametrize("others", [0, 18, 150])
def test_offers_the_relevant_lines_in_a_store_of_any_size(ask, write, others):
    for number in range(others):
        write(f"memory/{number}.md", f"# Chore {number}\nTidied the bridge module.\n")
    [hit] = ask(for_prompt, 'Could we switch the Telegram bridge over to "real" webhooks?')
    assert hit.id == "bridge"
    assert "no public address" in hit.snippet and len(hit.snippet) <= 252


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "yes go ahead",
        "run the tests, fix the lint errors, then commit and push",
        "my laptop is slow",
        "what is my public address?",
        "Write a CUDA kernel for tiled matrix multiplication with a public address",
        "<task-notification>Telegram bridge long polling webhooks</task-notification>",
    ],
)
def test_is_otherwise_silent(ask, prompt):
    assert ask(for_prompt, prompt) == []


def test_a_question_about_the_past_needs_fewer_words(ask):
    assert [hit.id for hit in ask(for_prompt, "why did we not use webhooks?")] == ["bridge"]


def test_keeps_to_the_project_and_does_not_repeat(ask):
    for function, *texts in [
        (for_prompt, "telegram bridge webhooks"),
        (for_error, "pytest", "ModuleNotFoundError: No module named 'yaml'"),
    ]:
        assert ask(function, *texts, projects=frozenset({"bridge"}))
        assert not ask(function, *texts, projects=frozenset({"other", ""}))
        assert not ask(function, *texts, skip=["bridge"])


def test_does_not_wait_for_an_index(ask, memory, write):
    write("memory/large.md", "word " * 300_000)
    with pytest.raises(CacheCold):
        ask(for_prompt, "telegram bridge webhooks")
    memory.view().consult(warm)
    assert ask(for_prompt, "telegram bridge webhooks")


@pytest.mark.parametrize(
    ("command", "error", "fix"),
    [
        ("pytest", "Traceback:\n  File \"/x/y.py\", line 9\nModuleNotFoundError: No module named 'yaml'", "PyYAML"),
        ("npm run dev", "Error: listen EADDRINUSE: address already in use :::8080", "Stopped"),
        ("./serve", "fatal: cannot lock /var/run-7/other.db: held by worker 00c1d2e3", "stale lock"),
        ("tsc", "lib/b.ts(70,1): error TS2345: Argument is wrong", "Cast"),
        ("pytest", "ModuleNotFoundError: No module named 'numpy'", None),
        ("tsc", "lib/b.ts(70,1): error TS1005: Argument is wrong", None),
        ("make", "Error: 5 tests failed", None),
        ("cargo build", "error: linker cc not found", None),
        ("make", "", None),
    ],
)
def test_points_to_where_the_same_error_was_fixed(ask, command, error, fix):
    found = ask(for_error, command, f"Exit code 1\n{error}")
    assert [fix in hit.snippet for hit in found] == [True] if fix else found == []
