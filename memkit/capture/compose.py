"""Write the note for a digest: the best of its points that fit, under a title."""

import re
from itertools import groupby
from typing import NamedTuple

from memkit.capture import prose
from memkit.capture.digest import Digest
from memkit.capture.points import Point, gather, own_words

LONGEST_BODY = 7_400
_SECTIONS = ("Context", "Decisions", "Resolved", "Learned", "TODO", "Commits", "Files", "Commands", "References")
_POLITE = (
    r"(?i)^(?:(?:hey|hi|hello|claude|ok(?:ay)?|so|now|please|(?:can|could|would) (?:you|we)|help(?: me| you)?"
    r"|let's|i've|i'll|i(?:'d| would) like(?: you)? to|i (?:want|need)(?: you)? to"
    r"|(?:the )?user (?:wanted|asked) to|plan:|(?:fix|feat|chore|docs)(?:\(\w+\))?:)[,! ]+)+"
)
_REQUEST = r"(?i)\b(?:(?:can|could) (?:you|we)|(?:want|like)(?: you)? to|let's|we should) (.{16,})"
_TYPES = (
    ("bugfix", r"\b(?:fix|resolv|bugs?\b|broke|fail|crash|errors?\b|debug|regress)"),
    ("refactor", r"\b(?:refactor|renam|rewrit|simplif|clean ?up|migrat|extract)"),
    ("feature", r"\b(?:add|implement|creat|build|support|feat)"),
)


class Draft(NamedTuple):
    title: str
    body: str
    files: list[str]
    type: str
    difficulty: float


def compose(digest: Digest, last_answer: str = "", *, always: bool = False) -> Draft | None:
    """Return the note so far, or None if the session is not worth one. The digest is left as it is."""
    digest = Digest.from_json(digest.to_json())
    digest.say(last_answer)
    digest.end_turn()
    if not (_is_worth_a_note(digest) or (always and digest.turn)):
        return None
    points = gather(digest)
    compacted = bool(digest.passages["summary"])
    budget = min(LONGEST_BODY, 3_000 + 150 * digest.turn + 10 * digest.calls + 3_000 * compacted)
    snippets = _snippets(digest)
    body = _render(_choose(points, budget - len(snippets))) + snippets
    title = _title(digest, points)
    files = [passage.text for passage in digest.passages["file"]]
    failed = min(1, digest.failed_calls / max(digest.calls, 1))
    difficulty = 0.5 * failed + 0.3 * min(1, digest.calls / 50) + 0.2 * compacted
    kind = next((name for name, sign in _TYPES if re.search(sign, title.lower())), "change")
    changed = files or digest.passages["commit"]
    return Draft(title, body, files, kind if changed else "discovery", round(difficulty, 2)) if body else None


def _is_worth_a_note(digest: Digest) -> bool:
    """One question answered from memory is not; nor, therefore, is another tool's call for a summary."""
    kept = digest.passages
    if any(kept[kind] for kind in ("file", "commit", "fix", "summary", "plan")):
        return True
    written = sum(len(answer.text) for answer in kept["answer"])
    return bool(digest.calls >= 5 or (digest.calls and written >= 300) or (digest.turn > 1 and written >= 800))


def _choose(points: list[Point], budget: int) -> list[Point]:
    """Take the weightiest points that say something new, and put them back in order."""
    chosen: dict[str, int] = {}  # each text, and its place among the points
    said: list[set[str]] = []
    budget -= sum(len(name) + 6 for name in _SECTIONS)
    for index in sorted(range(len(points)), key=lambda index: -points[index].weight):
        section, weight, _, text, lead = points[index]
        cost = len(text) + 5 + (len(lead) + 4 if lead else 0)
        words = prose.words(text)
        # The user's words and what is open count even when they were said elsewhere too.
        is_prose = section in ("Decisions", "Resolved", "Learned")
        repeats = is_prose and any(len(words & other) >= 0.7 * len(words) for other in said)
        if weight >= 3 and cost <= budget and text not in chosen and not repeats:
            chosen[text] = index
            said += [words] * is_prose
            budget -= cost
    return sorted((points[index] for index in sorted(chosen.values())), key=lambda point: point.turn)


def _render(points: list[Point]) -> str:
    parts = []
    for section in _SECTIONS:
        lines = []
        for lead, group in groupby((point for point in points if point.section == section), lambda p: p.lead):
            # Nothing quoted may open a heading, a fence or a comment of its own.
            texts = [re.sub(r"^(?=#+ |```|~~~)|(?=<!--)", r"\\", point.text) for point in group]
            if not lead:
                lines += [f"- {text}" for text in texts]
            elif len(texts) == 1 or section == "TODO":
                lines.append(f"- {lead}: {'; '.join(texts)}")
            else:
                lines += [f"- {lead}:", *(f"  - {text}" for text in texts)]
        if lines:
            parts.append("\n".join([f"## {section}", *lines, ""]))
    return "\n".join(parts)


def _snippets(digest: Digest) -> str:
    """Quote up to two short blocks of code from the closing answer or the plan."""
    passages = digest.passages["answer"][-1:] + digest.passages["plan"]
    blocks = [block for passage in passages for block in prose.split(passage.text)[1]]
    short = [block for block in blocks if re.match(r"\w+\n", block) and 40 < len(block) < 400 and "```" not in block]
    return "\n## Code\n" + "\n".join(f"```{block}\n```\n" for block in short[:2]) if short else ""


def _title(digest: Digest, points: list[Point]) -> str:
    """Use a title that somebody wrote, else Claude's restatement of the task, else the request."""
    if title := digest.custom_title or digest.ai_title:
        return prose.clip(prose.plain(title), 80)
    kept = digest.passages
    planned = [heading for plan in kept["plan"] for heading in re.findall(r"(?m)^# (.+)", plan.text)[:1]]
    pulled = [pull.turn for pull in kept["pull"][:1]]
    looking = r"I'll (?:start|begin|first|look|take|check|read|examine|explore|analy[sz]e|continue|search|run|use) "
    restated = [line for line in prose.sentences(prose.plain(digest.first_words)) if line.startswith("I'll ")]
    asked = [line for prompt in kept["prompt"][:2] for line in prose.sentences(own_words(prompt.text))]
    candidates = [
        *planned,
        *(line for line in restated[:1] if not re.match(looking, line)),
        *(point.text for point in points[:1] if kept["summary"]),
        *(commit.text.partition("\n")[0] for commit in kept["commit"] if commit.turn in pulled),
        *(request[1] for line in asked if (request := re.search(_REQUEST, line))),
        *asked,
        *(point.text for point in points if point.section != "Context"),
    ]
    titles = [re.sub(_POLITE, "", line) for text in candidates for line in prose.sentences(prose.plain(text))[:1]]
    title = next((title for title in titles if len(title) > 15), titles[0] if titles else "")
    title = title.replace("`", "")
    clause = r"(.{30,80})(?:[,;:] | \(| [-–—] | and | that | so | to | instead | but )"
    if len(title) > 80 and (first := re.match(clause, title)):
        title = first[1]
    title = prose.clip(title, 80).rstrip(".?!:, ")
    return title[:1].upper() + title[1:] or "Session"
