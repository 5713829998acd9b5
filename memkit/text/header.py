"""Frontmatter: reading its flat fields, and changing single keys."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from memkit.text import markdown

Fields = dict[str, str | list[str]]
Value = str | bool | float | Sequence[str] | None
MAX_HEADER, MAX_NESTING = 64_000, 200
_NULL = ("null", "~")
_KEY = r"[\"']?([\w-]+)[\"']? *:"


def _unquote(value: str) -> str:
    value = value.strip()
    if re.fullmatch("“[^“]*”", value):
        return value[1:-1]
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    if value[0] == "'":
        return value[1:-1].replace("''", "'")
    try:
        return str(json.loads(value))
    except ValueError:
        return value[1:-1]


def _uncommented(value: str) -> str:
    """One word, quoted text or list without the comment after it. YAML takes "#44" for one too, which nobody means."""
    value = value.strip()
    commented = "#" in value and re.match(r"""("[^"]*"|'[^']*'|\[[^]]*\]|[^\s"'[]+|)\s*(?<!\S)#(?: |$)""", value)
    return commented[1] if commented else value


def _closed(note: str) -> str:
    """A note whose header lacks its closing rule gets one, after the keys."""
    opening = re.match(r"\ufeff?---(\r?\n)(?:[a-z_]{1,30}: .*\n)++(?=[#\r\n])", note[:MAX_HEADER])
    if opening and not markdown.split_header(note)[0]:
        return f"{opening[0]}---{opening[1]}{note[opening.end() :]}"
    return note


def _margin(lines: list[str]) -> str:
    """The indent that all the keys share."""
    filled = (line for line in lines if line.strip("\ufeff \t\r\n") not in ("", "---"))
    return " " * min((len(line) - len(line.lstrip(" ")) for line in filled), default=0)


def _by_line(lines: list[str]) -> tuple[Fields, bool]:
    """What a line-by-line reading gives, and whether a YAML parser would have nothing to add."""
    fields: Fields = {}
    key, flat = "", True
    for line in filter(str.strip, lines):
        bare = line.strip()
        if match := re.match(_KEY, line):
            key, value = match[1].lower(), _uncommented(line[match.end() :])
            if value.startswith("[") and value.endswith("]"):
                parts = re.findall(r"""\s*("(?:[^"\\]|\\.)*"?|'(?:[^']|'')*'?|[^,]+)""", value[1:-1])
                fields[key] = [_unquote(part) for part in parts]
            else:
                fields[key] = "" if value in _NULL else _unquote(value)
                flat = flat and (value[:1] or "x") not in "[{|>&*!"
            flat = flat and (" # " not in value or value[-1] in "\"'")
        elif bare.startswith("- ") and key and (isinstance(items := fields[key] or [], list)):
            items.append(_unquote(_uncommented(bare[1:])))
            fields[key], flat = items, flat and " # " not in items[-1]
        elif key == "metadata" and (match := re.match(_KEY, bare)):  # Claude Code's auto memory.
            fields.setdefault(match[1].lower(), _unquote(bare[match.end() :]))
        elif not bare.startswith("#"):
            flat = False
    return fields, flat


def read(note: str) -> Fields:
    """The header's texts and lists of texts, under lower-case keys. Broken YAML gives what it can.

    Importing the YAML parser takes as long as a search, so it sees only headers that need it.
    """
    lines = markdown.split_lines(markdown.split_header(_closed(note))[0])[:-1]
    margin = _margin(lines)
    inner = [line[:MAX_HEADER].removeprefix(margin) for line in lines if line.strip("\ufeff \t\r\n") != "---"]
    fields, flat = _by_line(inner)
    text = "".join(inner)
    nesting = sum(map(text.count, ("[", "{", "- - ", "? ", "<<")))
    if flat or len(text) > MAX_HEADER or nesting > MAX_NESTING:
        return fields
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    try:  # The base loader keeps dates, numbers and `no` as they were typed.
        loaded = YAMLHandler().load(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return fields
    for key, value in loaded.items() if isinstance(loaded, dict) else ():
        if isinstance(value, str) and value not in _NULL:
            cut = str(fields.get(key.lower())).removeprefix(value)
            if not re.match(r" #\S", cut):  # The line's own reading keeps "Issue #44" whole.
                fields[key.lower()] = value.strip()
        elif isinstance(value, list):  # Only flat values are taken, so aliases never expand.
            fields[key.lower()] = [item for item in value[:MAX_NESTING] if isinstance(item, str)]
    return fields


def _is_date(value: str) -> bool:
    try:
        return value in (str((moment := datetime.fromisoformat(value)).date()), moment.isoformat())
    except ValueError:
        return False


def _quote(value: str) -> str:
    bare = re.fullmatch(r"[^\W\d][\w./+-]*|~/[\w./+-]*|/[\w./+-]*|\d{4}-\d\d-\d\d-[\w.-]+", value) or _is_date(value)
    if bare and value.lower() not in ("y", "n", "yes", "no", "on", "off", "true", "false", "null"):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda m: f"\\u{ord(m[0]):04x}", quoted)


def _render(value: Value) -> str:
    if isinstance(value, str):
        return _quote(value)
    return f"[{', '.join(map(_quote, value))}]" if isinstance(value, Sequence) else json.dumps(value)


def update(text: str, values: Mapping[str, Value]) -> str:
    """Set these keys, removing those whose value is empty, and leave the rest of the file alone."""
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    lines, end = markdown.split_lines(_closed(text)[len(bom) :]), markdown.newline(text)
    if not markdown.header_end(lines):
        lines[:0] = [f"---{end}", f"---{end}"]
    close = markdown.header_end(lines) - 1
    margin = _margin(lines[:close])
    for key, value in values.items():
        keys = (re.match(margin + _KEY, line) for line in lines[:close])
        start = stop = next((i for i, match in enumerate(keys) if match and match[1].lower() == key), close)
        while stop < close and (stop == start or lines[stop].removeprefix(margin)[0] in " \t-"):
            stop += 1
        new = [f"{margin}{key}: {_render(value)}{end}"] if value or type(value) is float else []
        lines[start:stop] = new
        close += len(new) - (stop - start)
    return bom + "".join(lines[2:] if close == 1 else lines)
