"""Learned rules: a short list in its own block of CLAUDE.md, so that a correction is not needed twice."""

import re

from memkit.errors import BadInput, public
from memkit.store import files
from memkit.store.view import View, pick
from memkit.text import blocks

MAX_RULES, MAX_RULE = 40, 300
_RULE = r"(?m)^[-*] (.+(?:\n[ \t]+\S.*)*)\n?"
_TITLE = "## Learned rules"


def _gist(rule: str) -> str:
    return " ".join(rule.casefold().replace("`", "").split()).rstrip(".!")


@public
class Rules:
    def __init__(self, view: View) -> None:
        self._store = view.store
        self._path = (view.store.root / "CLAUDE.md").resolve()

    def _block(self) -> str:
        return re.sub("\r\n?", "\n", blocks.get_block(files.read_exact(self._path), "rules", self._path))

    def _write(self, block: str) -> None:
        content = "" if block.strip() == _TITLE else block
        files.write(self._path, blocks.set_block(files.read_exact(self._path), "rules", content, self._path))

    def add(self, text: str) -> bool:
        """Add a rule. Returns False if it was there already."""
        rule = self._store.scrub_line(text, "A rule", MAX_RULE).removeprefix("- ").replace("<!--", "<\\!--")
        # Outside backticks, Claude Code would import the file that @word names.
        rule = re.sub(r"(`[^`]*`)|(?<!\S)(@[^\s`]+)", lambda match: match[1] or f"`{match[2]}`", rule)
        with self._store.lock():
            rules = self.list()
            if _gist(rule) in map(_gist, rules):
                return False
            if len(rules) >= MAX_RULES:
                raise BadInput(f"There are {MAX_RULES} rules already. Drop one first with `memkit rule remove`.")
            self._write(f"{self._block() or _TITLE}\n- {rule}")
        return True

    def remove(self, rule: str) -> str:
        """Remove the rule with this number or unambiguous part of its text, and return it."""
        with self._store.lock():
            rules = self.list()
            numbered = {str(number): text for number, text in enumerate(rules, 1)}
            missing = "There is no rule {}. See `memkit rule list`."
            found = numbered.get(rule) or pick(rule, [] if rule.isdigit() else rules, str, missing)
            self._write(re.sub(_RULE, lambda m: "" if " ".join(m[1].split()) == found else m[0], self._block()))
        return found

    def list(self) -> list[str]:
        return [" ".join(rule.split()) for rule in re.findall(_RULE, self._block())]
