"""The commands that only read."""

from typing import Any

import click

from memkit.cli import output
from memkit.cli.group import DATES, FILTERS, ID, IDS, JSON, PROJECT, SCOPE, memkit, options
from memkit.memory import Filters
from memkit.store.config import ENGINES
from memkit.text import display

SEARCH = options(
    click.argument("words", nargs=-1),
    click.option("-n", "--limit", type=click.IntRange(1), default=10, metavar="N", help="How many hits (10)."),
    click.option("-l", "paths", is_flag=True, help="Print only the paths."),
    FILTERS,
    click.option("--section", metavar="S", help="Match only within this section."),
    click.option("--engine", type=click.Choice(ENGINES), help="Instead of the configured one."),
    click.option("--regex", is_flag=True, help="WORDS is a regular expression, for grep."),
    JSON,
)


def _search(words: tuple[str, ...], **given: Any) -> None:
    if not words:
        raise click.UsageError("Give some words to search for.", click.get_current_context())
    output.search(words, **given)


@memkit.command(epilog="memkit search why did we not use webhooks --since 2026-01")
@SEARCH
def search(**given: Any) -> None:
    """Find notes by keywords or a whole question."""
    _search(**given)


@memkit.command("memory-search", hidden=True, epilog="memory-search webhook | xargs cat\nmemory-search --recent 5")
@SEARCH
@click.option("--recent", is_flag=True, help="List the newest N notes instead.")
def memory_search(recent: bool, words: tuple[str, ...], paths: bool, **given: Any) -> None:
    """Like `memkit search`; piped, it prints one path a line."""
    paths = paths or output.piped()
    if not recent:
        return _search(words, paths=paths, **given)
    count = click.IntRange(1)(" ".join(words) or given["limit"], ctx=click.get_current_context())
    filters = {name: given[name] for name in Filters.__annotations__}
    found = output.memory().recent(count, **filters)
    if paths and not given["as_json"]:
        output.say_paths(found)
    else:
        output.notes(found, given["as_json"])


@memkit.command(epilog="memkit recent 20 --tag telegram")
@click.argument("limit", type=click.IntRange(1), default=10, metavar="[N]")
@click.option("-n", "number", type=click.IntRange(1), hidden=True)
@click.option("--by-priority", "--priority", is_flag=True, help="Those that matter most, not the newest.")
@click.option("--pinned", is_flag=True, help="Only pinned notes.")
@FILTERS
@JSON
def recent(limit: int, number: int | None, as_json: bool, **given: Any) -> None:
    """List the newest notes, each with its phase and priority."""
    output.notes(output.memory().recent(number or limit, **given), as_json)


@memkit.command(epilog="memkit show telegram-bridge --section TODO")
@IDS
@click.option("--section", metavar="S", help="Only this section.")
@JSON
def show(ids: tuple[str, ...], section: str | None, as_json: bool) -> None:
    """Print notes. Any unambiguous part of an id will do."""
    notes = output.memory().show(*ids)
    texts = {note.id: note.section(section) if section else note.text for note in notes}
    whole = display.labelled(texts) if len(texts) > 1 else texts[notes[0].id].rstrip()
    if section and not any(texts.values()) and not as_json:
        return output.remark(f"There is no {section} section in {', '.join(texts)}. Leave out --section.")
    rows = [{**note.as_dict(), "text": texts[note.id]} for note in notes]
    output.result(as_json, rows, whole, rest="Ask for one note or one --section, or add --json.")


@memkit.command(epilog="memkit timeline telegram-bridge")
@ID
@click.option("-n", "around", type=click.IntRange(0), default=5, metavar="N", help="How many on each side (5).")
@JSON
def timeline(id: str, around: int, as_json: bool) -> None:
    """List the notes around one in time, from the same project."""
    before, note, after = output.memory().neighbours(id, around=around)
    output.notes([*before, note, *after], as_json, marked=note.id)


@memkit.command(epilog="memkit context --budget 2000")
@click.option("--budget", type=int, metavar="CHARS", help="Its greatest length (4,000; at most 9,000).")
@PROJECT
@JSON
def context(budget: int | None, project: str | None, as_json: bool) -> None:
    """Print the briefing that a new session gets."""
    memory = output.memory()
    text = memory.context(budget=budget, project=project)
    if as_json:
        output.say_json({"context": text})
    elif text:
        print(text, end="\n" * (len(text) != (budget or memory.view().store.config.budget)))
    else:
        output.remark("Nothing is remembered for this project.")


@memkit.command(epilog="memkit changelog --since 7d --project acme/bridge")
@DATES
@SCOPE
@JSON
def changelog(as_json: bool, **filters: Any) -> None:
    """Print what was resolved and decided, by date and type."""
    from memkit.changelog import render

    entries = output.memory().changelog(**filters)
    nothing = "No note has anything resolved or decided in that time."
    output.result(as_json, entries, render(entries), nothing, "Narrow it with --since.")
