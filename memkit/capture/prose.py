"""Take Markdown apart into single-line statements that can be quoted anywhere."""

import re
from typing import NamedTuple

_DECORATION = (
    r"(`[^`]*`)|\*\*|[\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff]"
    r"|\[([^\[\]]{1,200})\]\((?!http)[^()]*\)"
)
_CHEER = (
    r"(?i)^(?:(?:perfect|great|excellent|good(?: point)?|done|ah+|ok(?:ay)?|wait|actually|success|got it"
    r"|i see|you're (?:absolutely )?right|found (?:it|the \w+)|now i (?:see|understand)[^.!]{0,40})"
    r"(?:[!.,]+ *|$))+"
)
# Claude announcing its next move, or handing over to a list.
_NARRATION = (
    r"(?i)(?:(?:now|first|next|so|but),? )?(?:let me|let's|i'll|i will|i need to|i should|i can see"
    r"|here(?:'s| is| are)|step \d|feel free|co-authored-by|generated with)"
)
# Words by which a remark made in the middle of the work gives a cause or a reason.
_REASONS = (
    "because", "root cause", "caused by", "the issue is", "the issue was", "the problem is",
    "the problem was", "the bug is", "the reason", "turns out", "due to", "since ", "instead of",
    "rather than", "already ", "is still ", "n't support", "not support", "workaround", "decided",
)  # fmt: skip


class Statement(NamedTuple):
    heading: str
    lead: str  # the line that introduces its list, else the heading
    text: str
    listed: bool


def plain(text: str) -> str:
    """Put text on one line, without bold, emoji or relative links."""
    return " ".join(re.sub(_DECORATION, lambda match: match[1] or match[2] or "", text).split())


def code(text: str) -> str:
    """Quote the first line of a command, an error or a path as inline code."""
    line = text.partition("\n")[0].strip()[:200]
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def clip(text: str, limit: int) -> str:
    """Shorten a line at the end of a sentence if one is near, else between words."""
    if len(text) <= limit:
        return text
    stop = text.rfind(". ", limit // 2, limit)
    space = text.rfind(" ", limit // 2, limit)
    text = text[: stop + 1] if stop > 0 else text[: space if space > 0 else limit].rstrip(",;:") + "…"
    return text + "`" * (text.count("`") % 2)


def sentences(text: str) -> list[str]:
    """Split a paragraph, leaving out the cheering."""
    parts = re.split(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\d\.) (?=[A-Z`\"])", text)
    parts = [re.sub(_CHEER, "", part) for part in parts]
    return [part[0].upper() + part[1:] if part.split()[0].isalpha() else part for part in parts if part.strip()]


def is_narration(sentence: str) -> bool:
    return bool(re.match(_NARRATION, sentence))


def gives_reason(text: str) -> bool:
    return any(map(text.lower().__contains__, _REASONS))


def words(text: str) -> set[str]:
    """The stems that carry a statement's meaning, for telling whether two say the same."""
    return {word[:6] for word in re.findall(r"\w{4,}|\d+|[^\x00-\u2e7f]", text.lower())}


def split(markdown: str) -> tuple[list[Statement], list[str]]:
    """Return the paragraphs and list items, with nested items folded in, and the fenced blocks of code."""
    found: list[Statement] = []
    snippets: list[str] = []
    heading = lead = ""
    margin, joins = -1, False  # the indent of the open list, and whether a plain line continues the last
    for index, part in enumerate(re.split(r"(?m)^[ \t]*(?:```|~~~)", markdown)):
        if index % 2:
            snippets.append(part.rstrip())
            if found and found[-1].text.endswith(":") and len(quoted := plain(part.partition("\n")[2])) < 80:
                found[-1] = found[-1]._replace(text=f"{found[-1].text} `{quoted.replace('`', '')}`")
            joins = False
            continue
        for line in part.split("\n"):
            bare, indent = line.strip(), len(line) - len(line.lstrip())
            mark = re.match(r"#{1,6} |(?:[-*+•]|\d{1,3}[.)]) (?:\[ \] )?|[✅❌⚠|]|\*\*\d\. ", bare)
            text = plain(bare[mark.end() if mark else 0 :].strip("|>"))
            if not any(map(str.isalnum, text)):
                joins = False
            elif (mark and bare[0] == "#") or (bare[:2] == "**" == bare.rstrip(":")[-2:] and len(text) < 70):
                heading = lead = re.sub(r"^\d+\. ", "", text).rstrip(":")
                margin, joins = -1, False
            elif found and (0 <= margin < indent or (joins and not mark and bare[:2] != "**")):
                last = found[-1].text
                glue = " " if not mark or last[-1] in ":." else "; " if ": " in last else ": "
                found[-1] = found[-1]._replace(text=last + glue + text)
            else:
                if mark and found and not found[-1].listed and found[-1].text.endswith(":"):
                    *before, lead = sentences(found[-1].text[:-1]) or [""]
                    found[-1:] = [found[-1]._replace(text=" ".join(before))] if before else []
                elif not mark:
                    lead = "" if found and found[-1].listed and found[-1].heading == heading else heading
                found.append(Statement(heading, lead, text, bool(mark)))
                margin, joins = indent if mark else -1, not mark
    return found, snippets
