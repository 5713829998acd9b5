"""Adding memkit's entries to a JSON file of the user's, and taking exactly those out again."""

import json
import re
from pathlib import Path
from typing import Any

from memkit.errors import BadInput
from memkit.store import files
from memkit.text import markdown

Json = dict[str, Any]
Addition = tuple[tuple[str, ...], Any]  # the keys that lead to a list, and what to have in it


def read(path: Path) -> Json:
    def unique(pairs: list[tuple[str, Any]]) -> Json:
        if len(found := dict(pairs)) < len(pairs):  # Rewriting the file would drop one of the two.
            keys = [key for key, _ in pairs]
            raise ValueError(f"the key {next(key for key in keys if keys.count(key) > 1)!r} is there twice")
        return found

    try:
        settings = json.loads(files.read_exact(path).lstrip("\ufeff").rstrip() or "{}", object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON ({error}). Correct it and try again.") from None
    if not isinstance(settings, dict):
        raise BadInput(f"{path} must hold a JSON object. Correct it and try again.")
    return settings


def render(settings: Json, like: str) -> str:
    """The settings with the indent, line ends, BOM and escapes of the text that they came from."""
    indent = re.search(r"\n([ \t]+)\S", like)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=like.isascii() and "\\u" in like)
    ending = like[len(like.rstrip()) :] if like.strip() else "\n"
    return "\ufeff" * like.startswith("\ufeff") + text.replace("\n", markdown.newline(like)) + ending


def at(settings: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def listed(settings: Any, keys: tuple[str, ...]) -> list[Any]:
    return found if isinstance(found := at(settings, keys), list) else []


def container(settings: Json, keys: tuple[str, ...], kind: type, path: Path) -> Any:
    """The list or object under these keys, made if missing."""
    node: Any = settings
    for depth, key in enumerate(keys, 1):
        wanted = kind if depth == len(keys) else dict
        if node.get(key) is None:
            node[key] = wanted()
        if not isinstance(node := node[key], wanted):
            shape = "a list" if wanted is list else "an object"
            raise BadInput(f"In {path}, {'.'.join(keys[:depth])} must be {shape}. Correct it and try again.")
    return node


def drop(settings: Json, keys: tuple[str, ...], unwanted: Any, original: Json) -> None:
    """Remove a value from a list, then whatever that leaves empty and the `original` did not have."""
    if unwanted in listed(settings, keys):
        listed(settings, keys).remove(unwanted)
    for depth in range(len(keys), 0, -1):
        if at(settings, keys[:depth]) in ([], {}) and at(original, keys[:depth]) is None:
            del at(settings, keys[: depth - 1])[keys[depth - 1]]
