"""Text in, text out: nothing here touches a file."""

from unicodedata import normalize


def fold(text: str) -> str:
    """A name as it is compared: whatever its case, and however its accents were typed."""
    return normalize("NFC", text).casefold()


def encodable(text: str) -> str:
    """Text without lone surrogates, which JSON and arguments allow but UTF-8 does not."""
    return text.encode("utf-8", "replace").decode()
