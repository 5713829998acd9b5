"""The command group, and the options and argument handling that its commands share."""

import re
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import click

from memkit.cli import output
from memkit.errors import MemkitError
from memkit.memory import Memory
from memkit.store.root import MAX_TEXT

F = TypeVar("F", bound=Callable[..., Any])

# Only the module of the command that was asked for is loaded.
MODULES = {
    "reading": "search memory-search recent show timeline context changelog",
    "writing": "save pin unpin share forget restore trash prune project",
    "backlog": "backlog",
    "rules": "rule",
    "banks": "bank",
    "setup": "init uninstall status doctor logs capture watch",
    "importing": "import",
    "outside": "sync browse model mcp",
}


class Command(click.Command):
    """Takes any word that is none of its options as text, so that '- fix the bug' or '--force' can be given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name: p for p in self.get_params(ctx) if isinstance(p, click.Option) for name in p.opts}
        arguments = {parameter.name for parameter in self.params if isinstance(parameter, click.Argument)}
        if ctx.resilient_parsing or not arguments & {"words", "title"}:
            return super().parse_args(ctx, args)
        options, texts, words = list[str](), list[str](), iter(args)
        searching, since = "search" in str(self.name), 0
        for word in words:
            if word == "--":
                return super().parse_args(ctx, [*options, "--", *texts, *words])
            if word in known and not known[word].is_flag:
                if (value := next(words, None)) is None:
                    raise click.UsageError(f"{word} needs a value.", ctx)
                options += [word, value]
            elif word.partition("=")[0] in known or ("-n" in known and re.fullmatch(r"-n\d+", word)):
                options.append(word)
            elif texts and len(options) > since and not searching:
                raise click.UsageError(f"{word[:40]!r} belongs to no option. Repeat the option, or use quotes.", ctx)
            else:
                texts.append(word)
                since = len(options)
        for word in texts if len(texts) > 1 else ():
            if flag := re.fullmatch(r"(--?[a-z][a-z-]*)(=.*)?", word):
                if not searching:
                    raise click.NoSuchOption(flag[1], possibilities=list(known), ctx=ctx)
                output.remark(f"{word} is not an option, so it is searched for.")
        return super().parse_args(ctx, [*options, "--", *texts])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\nExample:\n" + "".join(f"  {line}\n" for line in str(self.epilog).split("\n")))


class Group(click.Group):
    command_class = Command
    format_epilog = Command.format_epilog


class Root(Group):
    group_class = Group

    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(MODULES.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in [module for module, names in MODULES.items() if cmd_name in names.split()] or MODULES:
            import_module(f"memkit.cli.{module}")
        return self.commands.get(cmd_name)


@click.group(
    cls=Root,
    epilog="memkit search why did we not use webhooks",
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="claude-memkit", prog_name="memkit")
@click.pass_context
def memkit(ctx: click.Context) -> None:
    """Persistent memory for Claude Code, as plain Markdown."""
    if not ctx.invoked_subcommand:
        click.echo(ctx.get_help())


def run() -> int:
    """Returns the exit status."""
    try:
        return int(memkit.main(prog_name="memkit", standalone_mode=False) or 0)
    except click.ClickException as error:
        path = error.ctx.command_path if isinstance(error, click.UsageError) and error.ctx else "memkit"
        output.remark(f"memkit: {' '.join(error.format_message().split())[:300]} See `{path} --help`.")
        return 2
    except click.Abort:
        return 130


def options(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def complete_id(ctx: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    view = Memory().view()
    try:
        notes = view.consult(lambda catalog: catalog.select(view.everything, "instr(id, ?)", start, limit=200))
    except MemkitError:
        return []
    return [note.id for note in notes]


def read_stdin() -> str:
    return sys.stdin.buffer.read(MAX_TEXT * 4 + 1).decode("utf-8", "replace")


JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
TEXT = click.argument("words", nargs=-1, required=True, metavar="TEXT")
ID = click.argument("id", shell_complete=complete_id)
IDS = click.argument("ids", nargs=-1, required=True, metavar="ID...", shell_complete=complete_id)
PROJECT = click.option("--project", metavar="P", help="This project instead of the current one.")
OWNER = options(PROJECT, click.option("--global", "is_global", is_flag=True, help="For every project."))
SCOPE = options(
    click.option("--project", metavar="P", help="Only this project; 'global' is none."),
    click.option("--all-projects", is_flag=True, help="Every project, even for Claude."),
)
DATES = options(
    click.option("--since", metavar="D", help="From this date: 2026-02-17, 2026-02, yesterday, 7d."),
    click.option("--until", metavar="D", help="Up to this date."),
)
FILTERS = options(
    SCOPE,
    click.option("--tag", "tags", multiple=True, metavar="T", help="Only notes with this tag."),
    click.option("--type", metavar="T", help="Only notes of this type."),
    DATES,
    click.option("--file", metavar="PATH", help="Only notes that changed this file or folder."),
    click.option("--archived", is_flag=True, help="Include the archive."),
)
