"""The learned rules' commands."""

import click

from memkit.cli import output
from memkit.cli.group import JSON, TEXT, memkit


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
    numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(rules, 1))
    output.result(as_json, rules, numbered, "No rules have been learned.")


@rule.command("remove", epilog="memkit rule remove 2")
@click.argument("words", nargs=-1, required=True, metavar="RULE")
def remove_rule(words: tuple[str, ...]) -> None:
    """Remove a rule, by its number or a part of its text."""
    output.say(f"Removed: {output.memory().rules.remove(' '.join(words))}")
