"""The marked blocks that memkit keeps in other people's files."""

import re

from memkit.errors import BadInput
from memkit.text.markdown import newline


def _marks(text: str, name: str, where: object) -> list[re.Match[str]]:
    """The block's begin and end marks, or neither."""
    marks = list(re.finditer(rf"(?<![^\r\n\ufeff])<!-- memkit:{name}:(begin|end) -->", text))
    if marks and [mark[1] for mark in marks] != ["begin", "end"]:
        raise BadInput(f"{where} needs one memkit:{name}:begin line, then one :end line. Mend or remove them.")
    return marks


def get_block(text: str, name: str, where: object) -> str:
    marks = _marks(text, name, where)
    return text[marks[0].end() : marks[1].start()].strip() if marks else ""


def set_block(text: str, name: str, content: str, where: object) -> str:
    """Keep `content` between marker comments. No content removes the block, exactly undoing its addition."""
    end, marks = newline(text), _marks(text, name, where)
    content = re.sub(r"(?m)^<!-- memkit:", " <!-- memkit:", content.strip())
    block = f"<!-- memkit:{name}:begin -->\n{content}\n<!-- memkit:{name}:end -->".replace("\n", end)
    if marks:
        before, after = text[: marks[0].start()], text[marks[1].end() :]
        if content:
            return before + block + after
        if not before:
            return after.lstrip("\r\n")
        own = "\r\n" if text[marks[0].end()] == "\r" else "\n"
        return before.removesuffix(own).removesuffix(own) + after
    if not content or not text:
        return block + end if content else text
    final = next((ending for ending in ("\r\n", "\n") if text.endswith(ending)), "")
    return text.removesuffix(final) + end * 2 + block + final
