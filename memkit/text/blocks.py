"""The marked blocks that memkit keeps in other people's files."""

import re

from memkit.errors import BadInput
from memkit.text.markdown import newline


def _block(text: str, name: str, where: object) -> tuple[int, int, int, int] | None:
    marks = list(re.finditer(rf"(?<![^\r\n\ufeff])<!-- memkit:{name}:(begin|end) -->", text))
    if not marks:
        return None
    if [mark[1] for mark in marks] != ["begin", "end"]:
        raise BadInput(f"{where} needs one memkit:{name}:begin line, then one :end line. Mend or remove them.")
    return *marks[0].span(), *marks[1].span()


def get_block(text: str, name: str, where: object) -> str:
    span = _block(text, name, where)
    return text[span[1] : span[2]].strip() if span else ""


def set_block(text: str, name: str, content: str, where: object) -> str:
    """Keep `content` between marker comments. No content removes the block, exactly undoing its addition."""
    end, span = newline(text), _block(text, name, where)
    content = re.sub(r"(?m)^<!-- memkit:", " <!-- memkit:", content.strip())
    block = f"<!-- memkit:{name}:begin -->\n{content}\n<!-- memkit:{name}:end -->".replace("\n", end)
    if span:
        before, after = text[: span[0]], text[span[3] :]
        if content:
            return before + block + after
        if not before:
            return after.lstrip("\r\n")
        own = "\r\n" if text[span[1]] == "\r" else "\n"
        return before.removesuffix(own).removesuffix(own) + after
    if not content or not text:
        return block + end if content else text
    final = next((ending for ending in ("\r\n", "\n") if text.endswith(ending)), "")
    return text.removesuffix(final) + end * 2 + block + final
