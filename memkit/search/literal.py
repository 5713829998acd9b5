"""The engines that other programs provide: ripgrep or grep, and Spotlight. Hits come newest first."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

from memkit.errors import BadInput, NotFound
from memkit.search import hits
from memkit.search.evidence import Evidence
from memkit.search.hits import Hit, Results
from memkit.search.query import Query, clip
from memkit.store.catalog import Catalog, among
from memkit.store.filters import Filter
from memkit.store.notes import Note

BATCH = 2000  # paths on one command line
SPOTLIGHT_SECONDS = 10
_CLASSES = {r"\d": "0-9", r"\s": "[:space:]", r"\w": "[:alnum:]_", r"\t": "\t"}
_SPELLINGS = {r"\d": "[0-9]", r"\D": "[^0-9]", r"\t": "\t", "(?:": "(", "*?": "*", "+?": "+", "$": "\r?$"}
_BAD_PATTERN = "The regular expression {}. Correct it, or leave out --regex to search for the text as it is."


def grep(catalog: Catalog, text: str, where: Filter, limit: int, regex: bool) -> Results:
    command = _command(" ".join(clip(text).splitlines()), regex)
    paths, lines = _paths(catalog, where), dict[str, list[int]]()
    names = list(paths)
    first = [] if where.section else ["-m1"]
    for batch in range(0, len(names), BATCH):
        output = _run([*command, *first, "-H", "--null", "--", *names[batch : batch + BATCH]])
        for path, number in re.findall(r"([^\0]+)\0(\d+):[^\n]*\n", output):
            lines.setdefault(path, []).append(int(number))
    if where.section:
        for path, numbers in lines.items():
            section = dict(enumerate(hits.read(path, where.section).split("\n"), 1))
            numbers[:] = [number for number in numbers if section.get(number)]
    notes, elsewhere = _newest(catalog, where, [paths[path] for path in lines if lines[path]], limit)

    # A second run, over just the lines to show, tells which part of each matched.
    numbers = [lines[str(note.path)][0] for note in notes]
    shown = ["".join(hits.read(n.path).split("\n")[at - 1 : at]) for n, at in zip(notes, numbers, strict=True)]
    marks: list[list[hits.Span]] = [[] for _ in notes]
    for row, match in re.findall(r"(?m)^(\d+):(.+)", _run([*command, "-o", "--", "-"], "\n".join(shown))):
        spans = marks[int(row) - 1]
        start = shown[int(row) - 1].find(match, spans[-1][1] if spans else 0)
        spans.append((start, start + len(match.rstrip("\r"))))
    found = Results(elsewhere=elsewhere)
    for note, at, line, spans in zip(notes, numbers, shown, marks, strict=True):
        focus = spans[0] if spans else (0, 0)
        found.append(Hit(note, 1.0, at, *hits.excerpt(line, (0, len(line)), focus, spans, hits.SNIPPET)))
    return found


def spotlight(catalog: Catalog, text: str, where: Filter, limit: int) -> Results:
    """What `mdfind` finds; nothing if it is missing or fails. It is given plain words, never an option."""
    query, paths, output = Query(text), _paths(catalog, where), b""
    for term in query.terms:
        term.notes = term.weight = 1
    folders = {os.path.dirname(path) for path in paths}
    places = [word for top in sorted(folders) if os.path.dirname(top) not in folders for word in ("-onlyin", top)]
    if places and (plain := " ".join(re.findall(r"\w+", query.text))):
        with suppress(OSError, subprocess.SubprocessError):
            quiet, command = subprocess.DEVNULL, ["mdfind", *places, plain]
            output = subprocess.check_output(command, stdin=quiet, stderr=quiet, timeout=SPOTLIGHT_SECONDS)
    real = {os.path.realpath(path) for path in os.fsdecode(output).splitlines()}
    keys = [key for path, key in paths.items() if real and os.path.realpath(path) in real]
    if where.section:
        keys = [key for key, note in catalog.by_key(keys).items() if Evidence(query, note, where.section).matches]
    notes, elsewhere = _newest(catalog, where, keys, limit)
    return Results((Evidence(query, note, where.section).hit() for note in notes), elsewhere)


def _paths(catalog: Catalog, where: Filter) -> dict[str, int]:
    """The path and key of each note to look in, those of other projects included, which are counted."""
    return dict(catalog.rows("path, key", where._replace(projects=None)))


def _newest(catalog: Catalog, where: Filter, keys: list[int], limit: int) -> tuple[list[Note], int]:
    """The notes to show, with any that may supersede them, and how many matched in other projects."""
    notes = catalog.select(where, among(keys))
    return notes[:limit] + [note for note in notes[limit:] if note.supersedes], len(keys) - len(notes)


def _command(text: str, regex: bool) -> list[str]:
    pattern = _portable(text) if regex else text
    if ripgrep := shutil.which("rg"):
        program = [ripgrep, "--no-config", "--no-mmap", "--encoding=none", "--no-messages"] + ["-F"] * (not regex)
    elif found := shutil.which("grep"):
        program = [found, "-s", "-E" if regex else "-F"]
    else:
        raise NotFound("Neither rg nor grep is on PATH. Install one, or use `--engine index`.")
    return [*program, "-a", "-i", "-n", "-e", pattern]


def _portable(pattern: str) -> str:
    """The pattern in the syntax that ripgrep and grep read alike, or an error if it has none."""
    pieces = re.findall(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]|\(\?:?|[*+?}][?+]|.", pattern)
    try:
        # Python words its complaints best, but reads brackets differently.
        re.compile("".join("a" if piece[0] == "[" and piece[1:] else piece for piece in pieces))
    except (re.error, OverflowError, RecursionError) as error:
        raise BadInput(_BAD_PATTERN.format(f"is not valid: {error}")) from None
    return "".join(map(_translate, pieces))


def _translate(piece: str) -> str:
    if piece[0] == "[":  # To grep, a backslash in brackets is only a backslash.
        inner = re.sub(r"\\[dswt.$*+?(){}|/]", lambda m: _CLASSES.get(m[0], m[0][1]), piece[1:-1])
        inner = inner.replace(r"\-", "") + "-" * (r"\-" in inner)
        if "\\" not in inner.replace("\\\\", ""):
            return f"[{inner}]"
    elif piece in _SPELLINGS:
        return _SPELLINGS[piece]
    elif len(piece) == 1 or (piece[0] == "\\" and piece[1] in "bBsSwW\\.^$*+?()[]{}|"):
        return piece
    elif piece[0] == "\\" and not piece[1].isalnum():  # An escape that was not needed.
        return piece[1]
    raise BadInput(_BAD_PATTERN.format(f"has {piece}, which grep and ripgrep do not both understand"))


def _run(command: list[str], text: str = "") -> str:
    settings = {name: value for name, value in os.environ.items() if not name.startswith("GREP_")}
    settings["LC_ALL"] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    done = subprocess.run(command, input=text.encode(), capture_output=True, env=settings)
    if done.returncode not in (0, 1) and (complaint := done.stderr.decode(errors="replace").strip()):
        raise BadInput(f"{command[0]} said: {complaint.splitlines()[-1][:200]}. Try a simpler search.")
    return done.stdout.decode(errors="replace")
