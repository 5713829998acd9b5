"""Stored text made fit to show."""

import re
from collections.abc import Mapping


def plain(text: str) -> str:
    """Text without the control characters that could steer a terminal."""
    return re.sub("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters."""
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: max(width - 1, 0)].rstrip() + "…"


def labelled(texts: Mapping[str, str], room: int | None = None) -> str:
    """Several texts, each under its name, as `head` prints files. Together they are cut to about `room`."""
    each = room and room // max(len(texts), 1)
    more = "\n[Cut short. Ask for fewer, or for one section.]"
    return "\n\n".join(
        f"==> {name} <==\n{text[:each].rstrip()}{more * (text[:each] != text)}" for name, text in texts.items()
    )
