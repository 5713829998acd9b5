"""The banks' commands."""

from typing import Any

import click

from memkit.cli import output
from memkit.cli.group import JSON, OWNER, memkit, options, read_stdin
from memkit.text import display

BANK = options(OWNER, click.option("--repo", is_flag=True, help="The bank inside this repository."))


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
    lines = []
    for row in rows:
        facts = "  ".join(filter(None, (row["scope"], row["project"], row["repository"], row["branch"])))
        documents = ", ".join(row["documents"]) or "no documents yet"
        lines.append(f"{'*' if row['in_use'] else ' '} {facts}\n    {documents}")
    output.result(as_json, rows, "\n".join(lines))


@bank.command("show", epilog="memkit bank show activeContext --global")
@click.argument("doc", required=False)
@BANK
@JSON
def show_bank(doc: str | None, as_json: bool, **which: Any) -> None:
    """Print one document, or all."""
    banks = output.memory().banks
    chosen = banks.choose(**which)
    texts = banks.read(doc, bank=chosen)
    whole = "".join(texts.values()).rstrip() if doc else display.labelled(texts)
    nothing = f"The {chosen.scope} bank has no {doc or 'documents'} yet. See `memkit bank list`."
    output.result(as_json, texts, whole, nothing, "Ask for one document.")


@bank.command("update", epilog="echo 'Voice' | memkit bank update activeContext --section 'Current Focus' --stdin")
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
