"""Turn a digest's passages into candidate lines for a note, each with a section and a weight."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.capture import prose
from memkit.capture.digest import Digest, Passage
from memkit.capture.prose import code
from memkit.text import shell

# Work put off stays open until something says it is done; a next step only until more work follows,
# or for a few turns if it is in the latest list of them.
_PUT_OFF = (
    r"\btodo:|^todos?\b|^follow-ups?\b|(?:a|for) follow-up|future (?:work|consid|improv)|out of scope"
    r"|^deferred|left (?:for later|to do|undone)|known (?:issue|limitation)|not yet (?:been )?\w+ed"
    r"|not (?:implemented|addressed)|^remaining\b"
)
_NEXT = (
    r"^next\b|next steps?\b|^left\b|what(?:'s| is) left|what remains|^pending|open (?:question|item)"
    r"|checklist|^to (?:test|verify)\b|\bstill (?:needs?|fail|to |open|missing|broken|ha(?:s|ve) to)"
    r"|remains? (?:to|open)|\byou(?:'ll| will| may| might)?(?: \w+)? (?:need|want) to|untested"
    r"|(?:n't|not)(?: yet)?(?: been)? (?:tested|verified|tried|pushed|committed|deployed)\b"
    r"|n't .{0,40}\byet\b|\b(?:i|we) (?:could|did|have)(?:n't| not) (?:run|test|verify)"
    r"|^(?:please|try) (?:test|verif|run|re)|ready for (?:\w+ )?(?:review|approval)|still waiting"
)
_EARLIER = "Listed before the last changes"
_CLOSED = r"COMPLETED|DONE|(?i:^(?:none|nothing|no|there (?:are|is) no)\b|\((?:done|completed)\)|^\[x\])"
_ALL_DONE = r"(?i)\b(?:nothing (?:else |more )?(?:is left|left|remains)(?: to do)?|no (?:open|remaining) work)[.!]"
_CAUSE = (
    r"\bcause|\bcausing|\bbecause|(?:issue|problem|bug|reason) (?:is|was)|turns out|due to|^problem|^why\b"
    r"|\bfinding|gotcha|caveat|^note\b"
)
_CHOICE = r"instead of|rather than|\bdecid|decision|\bchose|recommend|trade-?off|in favou?r of|already tried"
_BOAST = (
    r"\b(?:pass(?:es|ed|ing)?|succe\w+|ready|clean(?:er|ly)?|working|works|green|benefits?|robust|complete(?:ly)?"
    r"|maintainable|perfect|status|quality)\b"
)
_CORRECTS = r"\b(?:no|not|don't|never|always|instead|actually|should|must|rather|prefer|wrong|use|also|remember)\b"
_SPECIFIC = r"`|\w[./_]\w|[a-z][A-Z]|\d"
_EMPTY_LEAD = r"(?i)summary|what (?:i|was)|changes|status|complete|overview|success|^(?:problem|context)$|^plan\b"
# The parts of a compaction summary by a word of their headings: section, weight and introduction.
_SUMMARY = {
    "request": ("Context", 8.0, ""),
    "concept": ("Learned", 5.0, ""),
    "files": ("Resolved", 3.5, ""),
    "error": ("Resolved", 6.5, ""),
    "solving": ("Learned", 5.0, ""),
    "messages": ("Context", 4.2, "The user said, earlier"),
    "pending": ("TODO", 8.0, ""),
    "current": ("TODO", 0.0, ""),
    "next step": ("TODO", 0.0, ""),
}


class Point(NamedTuple):
    section: str
    weight: float
    turn: int
    text: str
    lead: str = ""


def gather(digest: Digest) -> list[Point]:
    """Return every candidate, in the order it would be read within its turn."""
    kept = digest.passages
    found = [point for passage in kept["summary"] for point in _summary(passage, digest)]
    for turn, _, text in kept["prompt"]:
        request = own_words(text)
        corrects = bool(re.search(_CORRECTS, request[:100].lower()))
        if turn == 1 and all(point.turn for point in found):
            found.append(Point("Context", 20, turn, f"Asked: {prose.clip(request, 900)}"))
        elif corrects or len(request.encode()) > 16:
            weight = 5.6 + 3 * corrects + min(len(request), 100) / 100
            found.append(Point("Context", weight, turn, f"Then: {prose.clip(request, 260)}"))
    found += [Point("Decisions", 9, turn, prose.plain(text)) for turn, _, text in kept["choice"]]
    for kind, weight in ("plan", 5.0), ("recap", 7.0), ("answer", 3.0), ("remark", 3.0), ("commit", 3.5):
        # A closing one-liner leaves the real report in the answer before it.
        reports = [passage for passage in kept[kind] if len(passage.text) > 300][-1:] + kept[kind][-1:]
        for passage in kept[kind]:
            closing = kind == "answer" and passage in reports
            found += _statements(kind, passage, weight + 3 * closing, digest)
    newest = max((point.turn for point in found if point.section == "TODO"), default=0)
    found = [point for point in found if point.lead != _EARLIER or point.turn == newest]
    cleared = max((turn for turn, _, text in kept["answer"] if re.search(_ALL_DONE, text[-300:])), default=0)
    found = [point for point in found if point.section != "TODO" or point.turn >= cleared]
    found += _outcomes(digest)
    done = [point for point in found if point.section in ("Resolved", "Commits")]
    return [point for point in found if point.section != "TODO" or not _is_done(point, done)]


def own_words(prompt: str) -> str:
    """Return a prompt without the logs and code pasted into it, but for the line that names an error."""
    first, *rest = re.split(r"\n[ \t\\]*\n|```\w*", prompt.replace("\\\n", "\n"))
    if len(prompt) > 300:
        line, _, more = first.partition("\n")
        first = first if _is_spoken(more) else line
        error = shell.error_line(prompt, failed=False)
        # After a pasted log, only the last paragraph is likely to be the user's again.
        rest = [*filter(_is_spoken, rest[-1:] if error else rest)]
        rest = [part for part in rest if not error or error not in part] + [code(error)] * (error not in first)
    return prose.plain(" ".join([first, *rest]))


def _is_spoken(paragraph: str) -> bool:
    """People write several plain words to a line; logs, code and diffs do not."""
    tokens = [token.strip('.,:;?!()`"*').replace("'", "") for token in paragraph.split()]
    plain = sum(token.isalpha() for token in tokens) + len(re.findall(r"[^\x00-\u2e7f]", paragraph))
    return plain >= max(0.65 * len(tokens), 3 * len(paragraph.strip().split("\n"))) and "\n+" not in paragraph


def _statements(kind: str, passage: Passage, weight: float, digest: Digest) -> Iterator[Point]:
    """Sort what Claude wrote into sections by the words of each statement and of its heading."""
    turn, work, markdown = passage
    if kind == "commit":
        markdown = markdown.partition("\n")[2]
    fresh = work == digest.work
    for heading, lead, text, listed in prose.split(markdown)[0]:
        said = [part for part in prose.sentences(text) if listed or not _is_idle(part)]
        above = f"{heading}\n{lead}".lower()
        runs: list[tuple[str, str]] = []
        for part in [" ".join(said)] if listed else said:
            if kind == "remark" and not prose.gives_reason(part):
                continue
            cues = f"{above}\n{part.lower()}"
            if kind == "plan":
                section = "Context" if re.search("problem|context|goal|background", above) else "Decisions"
            elif kind in ("answer", "recap") and re.search(f"(?m){_PUT_OFF}", cues):
                section = "TODO"
            elif kind in ("answer", "recap") and re.search(f"(?m){_NEXT}", cues):
                section = "TODO" if fresh or (listed and kind == "answer" and 0 < digest.turn - turn < 4) else ""
                lead = _EARLIER if section and not fresh else lead
            elif part.endswith("?") and not listed:
                section = "TODO" if kind == "answer" and turn == digest.turn and fresh else ""
            elif re.search(f"(?m){_CAUSE}", cues):
                section = "Learned"
            elif re.search(_CHOICE, above if listed else cues):
                section = "Decisions"
            else:
                section = "Resolved" if work and kind != "remark" else "Learned"
            # A sentence stays with the one before it, which it often needs to make sense.
            if section and runs and (section == "TODO") == (runs[-1][0] == "TODO"):
                runs[-1] = (runs[-1][0], f"{runs[-1][1]} {part}")
            elif section:
                runs.append((section, part))
        if len(lead) > 90 or re.search(_EMPTY_LEAD, lead) or prose.is_narration(lead):
            lead = ""
        for section, part in runs:
            if (len(part) > 12 or listed) and part and not part.startswith("http"):
                extra = 5 if section == "TODO" else _merit(part, above) - 2 * (listed and len(part) < 30)
                recency = turn / max(digest.turn, 1)
                yield Point(section, weight + extra + recency, turn, prose.clip(part.rstrip(":"), 450), lead)


def _is_idle(sentence: str) -> bool:
    """A courtesy is never kept, and an announcement only for the reason that it gives."""
    if re.match(r"(?i)(?:you(?:'re| are) welcome|no problem|glad (?:to|i|it)|happy to help)\b.{0,30}$", sentence):
        return True
    return prose.is_narration(sentence) and ("need to" in sentence or not re.search(" since | because ", sentence))


def _merit(text: str, above: str) -> float:
    """Reasons and names are worth keeping; self-congratulation is not."""
    lower = f"{above}\n{text.lower()}"
    hopes = re.search(r"should (?:now )?(?:pass|work)", lower)
    reasoned = not hopes and bool(re.search(f"(?m){_CAUSE}|{_CHOICE}", lower))
    names = min(2, len(re.findall(_SPECIFIC, text)))
    boasts = min(2, len(re.findall(_BOAST, text.lower())) + ("benefit" in above))
    return 2.5 * reasoned + 0.75 * names - (0.5 if names or reasoned else 3) * boasts


def _summary(passage: Passage, digest: Digest) -> Iterator[Point]:
    """Take a compaction summary by its numbered parts."""
    parts = re.split(r"(?m)^(?:#+ )?\**\d{1,2}\. \**([A-Z][^:\n*]{2,50})(?:[:*]+|$)", passage.text)
    for title, body in zip(["request", *parts[1::2]], parts[::2], strict=True):
        part = next((word for word in _SUMMARY if word in title.lower()), "solving")
        section, weight, lead = _SUMMARY[part]
        if not weight or (section == "TODO" and passage.work < digest.work):
            continue
        for *_, text, _ in prose.split(body)[0]:
            # The user's messages are needed only when the transcript lacks the prompts themselves.
            if part != "messages" or (len(text) > 30 and passage.turn < 2):
                merit = 0 if section == "TODO" else _merit(text, "") / 2
                if part == "messages":  # a correction, or a choice that the summary explains in brackets
                    merit = 2 * bool(re.search(rf'{_CORRECTS}|" \(', text.lower())) - 2 * text.endswith('?"')
                text = prose.clip(text, 260 if part == "files" else 500)
                yield Point(section, weight + merit, passage.turn, text, lead)


def _outcomes(digest: Digest) -> Iterator[Point]:
    """What the tool calls show, whatever was said about them."""
    kept, last = digest.passages, digest.turn
    for turn, _, text in kept["fix"]:
        yield Point("Resolved", 6 + turn / max(last, 1), turn, text)
    for name, failure in digest.failures.items():
        if failure.latest and (failure.changes or shell.is_check(name)):
            yield Point("TODO", 12, last, f"{code(failure.command)} failed when last run: {code(failure.latest)}")
        elif failure.changes:
            yield Point("Resolved", 5.5, failure.turn, f"{failure.describe()} Not run again.")
    for text in filter(None, digest.tasks.values()):
        yield Point("TODO", 11, last, prose.plain(text))
    if kept["prompt"] and all(answer.turn < kept["prompt"][-1].turn for answer in kept["answer"]):
        request = prose.clip(own_words(kept["prompt"][-1].text), 200)
        yield Point("TODO", 12, last, f"Stopped before finishing: {request}")
    for kind, section, weight in (("commit", "Commits", 5.5), ("pull", "Commits", 9), ("reference", "References", 6)):
        for turn, _, text in kept[kind]:
            line = text.partition("\n")[0] if kind == "commit" else text
            yield Point(section, weight + turn / max(last, 1), turn, prose.clip(prose.plain(line), 450))
    for turn, _, text in list({shell.action(run.text): run for run in kept["command"]}.values())[-6:]:
        yield Point("Commands", 6, turn, code(text.partition(" 2>&1")[0]))
    for index, (turn, _, text) in enumerate(kept["file"]):
        yield Point("Files", 7 if index < 12 else 3, turn, code(text))


def _is_done(todo: Point, done: list[Point]) -> bool:
    """Whether it says so itself, or a later turn reports work in much the same words."""
    needed = prose.words(todo.text) - {"todo", "still", "need", "needs"}
    later = (prose.words(point.text) for point in done if point.turn > todo.turn > 0)
    return bool(re.search(_CLOSED, todo.text) or (needed and any(len(needed & s) >= 0.6 * len(needed) for s in later)))
