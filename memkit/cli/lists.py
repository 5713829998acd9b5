"""The backlog, the learned rules and the banks."""

from typing import TYPE_CHECKING, Any

import click

from memkit.cli import output
from memkit.cli.group import JSON, OWNER, SCOPE, complete_id, memkit, options, read_stdin

if TYPE_CHECKING:
    from memkit.store.items import Item

SHOWN_DONE = 10
TEXT = click.argument("words", nargs=-1, required=True, metavar="TEXT")
ITEM = click.argument("words", nargs=-1, required=True, metavar="ITEM")
NOTE = options(click.option("--note", metavar="ID", shell_complete=complete_id, help="Link this note."), JSON)
BANK = options(OWNER, click.option("--repo", is_flag=True, help="The bank inside this repository."))


def _changed(item: "Item", as_json: bool) -> None:
    if as_json:
        output.say_json(item.as_dict())
    else:
        output.say(f"{item.status.capitalize()}: {item.describe()}")


@memkit.group(invoke_without_command=True, epilog="memkit backlog add 'Voice messages'\nmemkit backlog done voice")
@SCOPE
@JSON
@click.pass_context
def backlog(ctx: click.Context, /, **given: Any) -> None:
    """List and edit BACKLOG.md. Any unambiguous part of an item names it."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_items, **given)
    elif any(given.values()):
        raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.", ctx)


@backlog.command("list", epilog="memkit backlog list --project acme/bridge")
@SCOPE
@JSON
def list_items(as_json: bool, **scope: Any) -> None:
    """List the items."""
    items = output.memory().backlog.list(**scope)
    if as_json:
        return output.say_json([item.as_dict() for item in items])
    lines = []
    for status in dict.fromkeys(item.status for item in items):
        group = [item for item in items if item.status == status]
        shown = group[:SHOWN_DONE] if status == "done" else group
        lines += [f"{status.capitalize()}:", *(f"  {'  ' * (i.shape == 'child')}- {i.describe()}" for i in shown)]
        lines += [f"  ({len(group) - len(shown)} more: add --json)"] * (shown != group)
    output.say("\n".join(lines), "Add --json for all.")
    if not items:
        output.remark("The backlog has no items here.")


@backlog.command(epilog="memkit backlog add 'Voice messages' --note telegram-bridge")
@TEXT
@OWNER
@NOTE
def add(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Add an item to In Progress."""
    _changed(output.memory().backlog.add(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog start voice")
@ITEM
@NOTE
def start(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Move an item to In Progress."""
    _changed(output.memory().backlog.start(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog hold voice --reason 'Waiting for the API key'")
@ITEM
@click.option("--reason", metavar="T", help="What it is waiting for.")
@NOTE
def hold(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Move an item to On Hold."""
    _changed(output.memory().backlog.hold(" ".join(words), **given), as_json)


@backlog.command(epilog="memkit backlog done voice")
@ITEM
@NOTE
def done(words: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Tick an item and move it to Done."""
    _changed(output.memory().backlog.done(" ".join(words), **given), as_json)


@memkit.group(no_args_is_help=False, epilog="memkit rule add 'Run the tests before committing'")
def rule() -> None:
    """Keep the learned rules in CLAUDE.md."""


@rule.command("add", epilog="memkit rule add 'Run the tests before committing'")
@TEXT
def add_rule(words: tuple[str, ...]) -> None:
    """Add a rule that every session will read."""
    output.say("Added the rule." if output.memory().rules.add(" ".join(words)) else "That rule is there already.")


@rule.command("list", epilog="memkit rule list")
@JSON
def list_rules(as_json: bool) -> None:
    """List the rules."""
    rules = output.memory().rules.list()
    if as_json:
        output.say_json(rules)
    elif rules:
        output.say("\n".join(f"{number}. {text}" for number, text in enumerate(rules, 1)))
    else:
        output.remark("No rules have been learned.")


@rule.command("remove", epilog="memkit rule remove 2")
@click.argument("words", nargs=-1, required=True, metavar="RULE")
def remove_rule(words: tuple[str, ...]) -> None:
    """Remove a rule, by its number or a part of its text."""
    output.say(f"Removed: {output.memory().rules.remove(' '.join(words))}")


@memkit.group(no_args_is_help=False, epilog="memkit bank show activeContext")
def bank() -> None:
    """Read and update the six standing documents."""


@bank.command("list", epilog="memkit bank list")
@BANK
@JSON
def list_banks(as_json: bool, **which: Any) -> None:
    """List the banks. A star marks the one in use."""
    banks = output.memory().banks
    rows = banks.describe(banks.choose(**which))[: 1 if any(which.values()) else None]
    if as_json:
        return output.say_json(rows)
    for row in rows:
        facts = "  ".join(filter(None, (row["scope"], row["project"], row["repository"], row["branch"])))
        output.say(f"{'*' if row['in_use'] else ' '} {facts}\n    {', '.join(row['documents']) or 'no documents yet'}")


@bank.command("show", epilog="memkit bank show activeContext --global")
@click.argument("doc", required=False)
@BANK
@JSON
def show_bank(doc: str | None, as_json: bool, **which: Any) -> None:
    """Print one document, or all."""
    banks = output.memory().banks
    chosen = banks.choose(**which)
    texts = banks.read(doc, bank=chosen)
    if as_json:
        output.say_json(texts)
    elif texts:
        whole = "\n\n".join(f"==> {name} <==\n" * (not doc) + text.rstrip() for name, text in texts.items())
        output.say(whole, "Ask for one document.")
    else:
        output.remark(f"The {chosen.scope} bank has no {doc or 'documents'} yet. See `memkit bank list`.")


@bank.command(
    "update", epilog="echo 'Voice messages' | memkit bank update activeContext --section 'Current Focus' --stdin"
)
@click.argument("doc")
@click.option("--section", metavar="S", help="Replace only this section.")
@click.option("--stdin", is_flag=True, help="Read the new text from standard input.")
@BANK
def update_bank(doc: str, section: str | None, stdin: bool, **which: Any) -> None:
    """Replace a document or a section. The old text goes to the trash."""
    if not stdin:
        raise click.UsageError("Add --stdin, and give the new text on standard input.", click.get_current_context())
    banks, text = output.memory().banks, read_stdin()
    updated = banks.update({doc: {section: text} if section else text}, bank=banks.choose(**which))
    output.say(f"Updated {doc} in {updated.folder}")
