"""Time every command, hook, library call and MCP tool. Usage: speed.py FOLDER_OF_NOTES [SIZE...]"""

import json
import os
import random
import sys
import time
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from statistics import median

import anyio.from_thread
import mcp
from timing import CLICK, HOOK, MEMKIT, fill, megabytes, once, table, temporary_home

from memkit import Memory

sys.path.append(str(Path(__file__).parent.parent))
from capture.transcripts import Transcript  # noqa: E402


def questions(notes, count):
    """Keywords and questions drawn from the titles of random notes."""
    titles = [path.stem[11:].split("-") for path in sorted(Path(notes).glob("*.md"))]
    chosen = random.Random(2).sample([title for title in titles if len(title) > 5], count)
    keywords = [" ".join(sorted(title, key=len)[-2:]) for title in chosen]
    return keywords, [f"why did we decide to {' '.join(title)} last time?" for title in chosen]


class Bench:
    """One store, with the means to call it as a command, a hook, a library and an MCP server."""

    def __init__(self, root, tool):
        self.root, self.tool, self.memory = root, tool, Memory()

    def cli(self, *words, stdin=""):
        return lambda: once([MEMKIT, *map(str, words)], stdin)

    def hook(self, event, session, **fields):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(Path.cwd()), **fields}
        return lambda: once(HOOK, json.dumps(payload))

    def call(self, name, /, *arguments, **named):
        return lambda: timed(lambda: attrgetter(name)(self.memory)(*arguments, **named))

    def mcp(self, name, /, **arguments):
        return lambda: timed(lambda: self.tool(name, arguments))

    def transcript(self, name):
        session = Transcript(self.root / f"projects/work/{name}.jsonl", cwd=Path.cwd(), time=time.time())
        for turn in range(20):
            session.work(f"Add retry number {turn} to the client", f"Added retry {turn}, because calls time out.")
        return session.path

    def bank(self, name):
        (folder := self.root.parent / name).mkdir()
        (folder / "techContext.md").write_text("SQLite")
        return folder


def timed(function):
    start = time.perf_counter()
    function()
    return (time.perf_counter() - start) * 1000


def everyday(bench, n, keywords, question):
    """For each row: as a command or hook, as a library call, as an MCP tool. Each of those works on its own note."""
    cli, hook, call, mcp, root = bench.cli, bench.hook, bench.call, bench.mcp, bench.root
    a, b, c = (f"bench-{n}{letter}" for letter in "abc")
    error = {"tool_input": {"command": "pytest"}, "error": "Exit code 1\nModuleNotFoundError: No module named 'yaml'"}
    paste, path = (f"{question} " * 30_000)[:1_000_000], str(bench.transcript(a))

    def backlog(action):
        return cli("backlog", action, a), call(f"backlog.{action}", b), mcp("backlog", action=action, item=c)

    return {
        '`python -c "import click"`': [lambda: once(CLICK)],
        "`grep -rl`": [lambda: once(["grep", "-rl", keywords.split()[-1], str(root / "memory")])],
        "`search` keywords": [cli("search", keywords), call("search", keywords), mcp("search", query=keywords)],
        "`search` question": [cli("search", question), call("search", question), mcp("search", query=question)],
        "`search --since`": [
            cli("search", keywords, "--since", "2020"),
            call("search", keywords, since="2020"),
            mcp("search", query=keywords, since="2020"),
        ],
        "`search --engine grep`": [cli("search", keywords, "--engine=grep"), call("search", keywords, engine="grep")],
        "`memory-search.sh`": [lambda: once([str(root / "scripts/memory-search.sh"), keywords])],
        "`save`": [cli("save", a, "--todo", question), call("save", b, todo=question), mcp("save", title=c)],
        "`save --to`": [cli("save", "--to", a, "--todo=x"), call("save", to=b, todo="x"), mcp("save", to=c, todo="x")],
        "`recent`": [cli("recent"), call("recent"), mcp("recent")],
        "`recent --by-priority`": [
            cli("recent", "--by-priority"), call("recent", by_priority=True), mcp("recent", by_priority=True)
        ],
        "`show`": [cli("show", a), call("show", b), mcp("get", ids=[c])],
        "`timeline`": [cli("timeline", a), call("timeline", b), mcp("timeline", id=c)],
        "`context`": [cli("context"), call("context"), mcp("briefing")],
        "`changelog --since`": [cli("changelog", "--since", "30d"), call("changelog", since="30d")],
        **{f"`backlog {action}`": backlog(action) for action in ("add", "hold", "start", "done")},
        "`backlog list`": [cli("backlog", "list"), call("backlog.list"), mcp("backlog")],
        **{f"`{name}`": [cli(name, a), call(name, b)] for name in ("pin", "unpin")},
        "`forget`": [cli("forget", a), call("forget", b), mcp("forget", ids=[c])],
        "`trash`": [cli("trash"), call("trash.list")],
        **{f"`{name}`": [cli(name, a), call(name, b)] for name in ("restore", "share")},
        "`prune --dry-run`": [cli("prune", "--dry-run"), call("prune", dry_run=True)],
        "`rule add`": [cli("rule", "add", a), call("rules.add", b)],
        "`rule list`": [cli("rule", "list"), call("rules.list")],
        "`rule remove`": [cli("rule", "remove", a), call("rules.remove", b)],
        "`bank update`": [
            cli("bank", "update", "progress", "--stdin", stdin=a),
            call("banks.update", {"progress": b}),
            mcp("update_bank", changes={"progress": c}),
        ],
        "`bank show`": [cli("bank", "show"), call("banks.read"), mcp("read_bank")],
        "`bank list`": [cli("bank", "list"), call("banks.list"), mcp("list_banks")],
        "`project`": [cli("project"), call("project"), mcp("select_project", project=str(Path.cwd()))],
        "`status`": [cli("status"), call("status"), mcp("status")],
        "`logs`": [cli("logs")],
        "`capture`, 20 turns": [cli("capture", bench.transcript(b)), call("capture", bench.transcript(c))],
        "`import`, one bank": [
            cli("import", "memory-bank", bench.bank(a), "--project", a),
            call("import_from", "memory-bank", bench.bank(b), project=b),
        ],
        "hook: session start": [hook("SessionStart", a, source="startup")],
        "hook: prompt": [hook("UserPromptSubmit", a, prompt=question)],
        "hook: 1 MB prompt": [hook("UserPromptSubmit", b, prompt=paste)],
        "hook: failed command": [hook("PostToolUseFailure", a, **error)],
        "hook: end of turn": [hook("Stop", a, transcript_path=path)],
        "hook: compaction": [hook("PostCompact", a, transcript_path=path)],
        "hook: session end": [hook("SessionEnd", a, transcript_path=path)],
    }  # fmt: skip


def seldom(bench):
    """What reads every note, or costs the cache."""
    cli, call = bench.cli, bench.call
    return {
        "`doctor`": [cli("doctor")],
        "`browse`": [cli("browse", "--no-open"), call("page")],
        "`sync`": [cli("sync"), call("sync")],
        "`project private`": [cli("project", "private")],
        "`project on`": [cli("project", "on")],
        "`uninstall`": [cli("uninstall")],
        "`init`": [cli("init")],
        "`trash empty`": [cli("trash", "empty")],
    }


def sweep(bench, rows, edited):
    """The ms of each case, with the cache current, or with one note changed since it was."""
    found = {}
    for row, cases in rows.items():
        for case in cases:
            bench.memory.warm()
            if edited:
                (bench.root / "memory/edited.md").write_text(f"# Edited\n{time.time()}\n")
                time.sleep(0.03)
            found.setdefault(row, []).append(case())
    return found


def measure(notes, size):
    """Two columns of the table: with nothing changed, and just after one note was."""
    rounds = 3 if size > 20_000 else 7
    with temporary_home() as root, ExitStack() as stack:
        fill(root / "memory", notes, size)
        for command in (["git", "init", "."], ["git", "init", "--bare", "../remote"], [MEMKIT, "init"]):
            once(command)
        first = {"first `search`": [once([MEMKIT, "search", "first"])]}
        portal = stack.enter_context(anyio.from_thread.start_blocking_portal())
        server = mcp.StdioServerParameters(command=MEMKIT, args=["mcp"], env=dict(os.environ), cwd=Path.cwd())
        client = stack.enter_context(portal.wrap_async_context_manager(mcp.Client(server)))

        def tool(name, arguments):
            answer = portal.call(client.call_tool, name, arguments)
            assert not answer.is_error, answer

        bench, asked = Bench(root, tool), list(zip(*questions(notes, rounds), strict=True))
        runs = [[sweep(bench, everyday(bench, f"{n}-{e}", *asked[n]), e) for e in (0, 1)] for n in range(rounds)]
        columns = [
            {row: [median(run[e][row][at] for run in runs) for at in range(len(ms))] for row, ms in runs[0][e].items()}
            for e in (0, 1)
        ]
        for edited, column in enumerate(columns):
            synced = once([MEMKIT, "sync", "../remote", "--yes"])
            first.setdefault("first `sync`", [synced])
            column |= sweep(bench, seldom(bench), edited)
        search = [MEMKIT, "search", asked[0][1]]
        first |= {"peak MB: first `search`": [megabytes(search)], "peak MB: `search`": [megabytes(search)]}
        first["first `prune`"] = [once([MEMKIT, "prune"])]
        return {f"{size:,}": columns[0] | first, f"{size:,}, edited": columns[1]}


if __name__ == "__main__":
    notes, sizes = Path(sys.argv[1]).absolute(), list(map(int, sys.argv[2:])) or [0, 100, 1000, 10_000, 100_000]
    results = {name: column for size in sizes for name, column in measure(notes, size).items()}
    rows = next(iter(results.values()))
    cells = [[" / ".join(f"{ms:,.0f}" for ms in column.get(row, [])) for column in results.values()] for row in rows]
    table(["ms, by notes", *results], [[row, *line] for row, line in zip(rows, cells, strict=True)])
