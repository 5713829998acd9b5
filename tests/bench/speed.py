"""Time every command, hook, library call and MCP tool. Usage: speed.py FOLDER_OF_NOTES [SIZE...]"""

import json
import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import anyio.from_thread
import mcp
from timing import CLICK, HOOK, MEMKIT, fill, medians, megabytes, once, table, temporary_home

from memkit import Memory


def questions(notes, count):
    """Keywords and questions drawn from the titles of random notes."""
    titles = [path.stem[11:].split("-") for path in sorted(Path(notes).glob("*.md"))]
    chosen = random.Random(1).sample([title for title in titles if len(title) > 5], count)
    keywords = [" ".join(sorted(title, key=len)[-2:]) for title in chosen]
    return keywords, [f"why did we decide to {' '.join(title)} last time?" for title in chosen]


def timed(function):
    start = time.perf_counter()
    function()
    return (time.perf_counter() - start) * 1000


def cases(root, notes, rounds, tool):
    keywords, asked = questions(notes, rounds)
    memory, error = Memory(), "Exit code 1\nModuleNotFoundError: No module named 'yaml'"

    def cli(*words):
        return lambda n: once([MEMKIT, *(word.format(n=n, keywords=keywords[n], question=asked[n]) for word in words)])

    def hook(event, **fields):
        def case(n):
            payload = {"hook_event_name": event, "session_id": f"s{n}", "cwd": str(Path.cwd()), "prompt": asked[n]}
            return once(HOOK, json.dumps(payload | fields))

        return case

    def after_an_edit(n):
        (root / "memory/edited.md").write_text(f"# Edited\n{asked[n]}\n")
        time.sleep(0.03)
        return cli("search", "{keywords}")(n)

    def warm(case):
        """Leave the indexing of what earlier rows wrote to the row that measures it."""
        return lambda n: memory.warm() or case(n)

    return {
        '`python -c "import click"`': lambda n: once(CLICK),
        "`grep -rl`": lambda n: once(["grep", "-rl", keywords[n].split()[-1], str(root / "memory")]),
        "`search` keywords": warm(cli("search", "{keywords}")),
        "`search` question": cli("search", "{question}"),
        "`search` keywords, with options": cli("search", "{keywords}", "-n", "5", "--since", "2020"),
        "`search` after an edit": after_an_edit,
        "`search --engine grep`": cli("search", "{keywords}", "--engine", "grep"),
        "`memory-search.sh`": lambda n: once([str(root / "scripts/memory-search.sh"), keywords[n]]),
        "`backlog add`": cli("backlog", "add", "Item <{n}>"),
        "`save`": cli("save", "Bench {n}x", "--decision", "{question}"),
        "`save --to`": cli("save", "--to", "bench-{n}x", "--todo", "More"),
        "`backlog done`": cli("backlog", "done", "<{n}>"),
        "`backlog list`": cli("backlog", "list"),
        "`recent`": cli("recent"),
        "`show`": cli("show", "bench-{n}x"),
        "`timeline`": cli("timeline", "bench-{n}x"),
        "`context`": cli("context"),
        "`pin`": cli("pin", "bench-{n}x"),
        "`forget`": cli("forget", "bench-{n}x"),
        "`restore`": cli("restore", "bench-{n}x"),
        "`rule add`": cli("rule", "add", "Rule {n}"),
        "`bank update`": lambda n: once([MEMKIT, "bank", "update", "progress", "--stdin"], asked[n]),
        "`bank show`": cli("bank", "show"),
        "`status`": cli("status"),
        "`changelog --since 30d`": cli("changelog", "--since", "30d"),
        "`prune --dry-run`": cli("prune", "--dry-run"),
        "hook: session start": warm(hook("SessionStart", source="startup")),
        "hook: prompt": hook("UserPromptSubmit"),
        "hook: 1 MB prompt": hook("UserPromptSubmit", prompt=(" ".join(asked) * 9000)[:1_000_000]),
        "hook: failed command": hook("PostToolUseFailure", tool_input={"command": "pytest"}, error=error),
        "hook: end of turn": hook("Stop"),
        "hook: session end": hook("SessionEnd"),
        "library: `search`": lambda n: timed(lambda: memory.search(asked[n])),
        "library: `context`": lambda n: timed(memory.context),
        "library: `recent`": lambda n: timed(memory.recent),
        "MCP: `search`": lambda n: timed(lambda: tool("search", query=asked[n])),
        "MCP: `get`": lambda n: timed(lambda: tool("get", ids=[f"bench-{n}x"])),
        "MCP: `briefing`": lambda n: timed(lambda: tool("briefing")),
        "MCP: `save`": lambda n: timed(lambda: tool("save", title=f"Served {n}", todo=asked[n])),
        "library: `save`": lambda n: timed(lambda: memory.save(f"Called {n}", todo=asked[n])),
    }


def measure(notes, size):
    rounds = 5 if size > 20_000 else 15
    with temporary_home() as root, ExitStack() as stack:
        fill(root / "memory", notes, size)
        once([MEMKIT, "init"])
        first = once([MEMKIT, "search", "first"])
        portal = stack.enter_context(anyio.from_thread.start_blocking_portal())
        server = mcp.StdioServerParameters(command=MEMKIT, args=["mcp"], env={"CLAUDE_CONFIG_DIR": str(root)})
        client = stack.enter_context(portal.wrap_async_context_manager(mcp.Client(server)))

        def tool(name, **arguments):
            assert not portal.call(client.call_tool, name, arguments).is_error

        times = medians(cases(root, notes, rounds, tool), rounds)
        times |= {"`doctor`": once([MEMKIT, "doctor"]), "first `search`, building the index": first}
        search = [MEMKIT, "search", questions(notes, 1)[1][0]]
        times["peak MB: `search`"] = megabytes(search)
        once([MEMKIT, "trash", "empty"])
        return times | {"peak MB: building the index": megabytes(search)}


if __name__ == "__main__":
    notes, sizes = Path(sys.argv[1]).absolute(), list(map(int, sys.argv[2:])) or [0, 100, 1000, 10_000, 100_000]
    results = [measure(notes, size) for size in sizes]
    table(
        ["ms, by notes", *(f"{size:,}" for size in sizes)],
        [[row, *(f"{r[row]:,.0f}" for r in results)] for row in results[0]],
    )
