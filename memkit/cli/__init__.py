"""The commands' entry points."""

import os
import sys


def main() -> None:
    name, arguments = "".join(sys.argv[1:2]), sys.argv[2:]
    if name == "hook":
        from memkit.claude import hooks

        hooks.main()
        os._exit(0)  # Everything is written; tearing the interpreter down would only take time.

    from memkit.cli import output

    with output.one_line_errors():
        # Importing click takes as long as searching 10,000 notes, so a search with nothing to parse skips it.
        words = [word for word in arguments if word != "--json"]
        if name in ("search", "memory-search") and words and not any(word.startswith("-") for word in words):
            output.search(words, as_json=words != arguments, paths=name != "search" and output.piped())
        else:
            from memkit.cli import group

            group.run()


def memory_search() -> None:
    sys.argv.insert(1, "memory-search")
    main()
