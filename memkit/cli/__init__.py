"""The commands' entry points."""

import gc
import os
import sys
from typing import Any

_FLAGS = {"--json": "as_json", "-l": "paths", "--all-projects": "all_projects"}


def _plain_search(arguments: list[str], paths: bool) -> bool:
    """Run a search that has only the simplest options. Importing click would take as long as the search."""
    from memkit.cli import output

    options: dict[str, Any] = {"as_json": False, "paths": paths}
    words, rest = [], iter(arguments)
    for word in rest:
        if word in _FLAGS:
            options[_FLAGS[word]] = True
        elif word == "-n" and (number := next(rest, "")[:9]).isdecimal() and int(number):
            options["limit"] = int(number)
        elif word.startswith("-"):
            return False
        else:
            words.append(word)
    if words:
        output.search(words, **options)
    return bool(words)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # Notes' names are UTF-8 whatever the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    gc.set_threshold(100_000)  # Most runs are over before there is anything worth collecting.
    name, status = "".join(sys.argv[1:2]), 0
    if name == "hook":
        from memkit import hooks

        hooks.main()
    else:
        from memkit.cli import output

        with output.one_line_errors():
            paths = name == "memory-search" and output.piped()
            if name not in ("search", "memory-search") or not _plain_search(sys.argv[2:], paths):
                from memkit.cli import group

                status = group.run()
    os._exit(status)  # Everything is written; tearing the interpreter down would only take time.


def memory_search() -> None:
    sys.argv.insert(1, "memory-search")
    main()
