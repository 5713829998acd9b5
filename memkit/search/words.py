"""What counts as a word, and as the same word: case, accents, stems, identifiers and CJK."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from itertools import groupby, pairwise

from memkit.errors import NotFound

TOKENIZER = "porter unicode61 remove_diacritics 2"
WIDE = "\u2e80"  # Chinese, Japanese and Korean start here. They are indexed a character at a time.
LETTERS = "abcdefghijklmnopqrstuvwxyz"
_ALPHANUMERIC = LETTERS + LETTERS.upper() + "0123456789"
_ASCII = bytes(range(128))
_HUMP = r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))"  # the U of getUser, the S of HTTPServer

# Marks that Unicode does not take for accents, or that FTS5 leaves on. People leave them off all the same.
_UNMARKED = dict(zip("łŁøØđĐıёЁάέήίόύώ", "lLoOdDiеЕαεηιουω", strict=True))

_STOP = """a about after again all also am an and any are as at be because been before being both but by can
could d did didn do does doesn doing don for from had has have having he her here hers him his how i if in
into is isn it its just ll m me my of on or our please re s she should so some such t than that the their them
then there these they this those to too us ve very was we were what when where which while who whom whose why
will with would you your"""
STOP = frozenset(_STOP.split())

# The words of routine requests. A small store cannot tell by itself that they say nothing of the subject.
_EVERYDAY = """actually add address ahead already always amend another answer anything anyway apply around ask
away back bad best better bit branch break bug build bump call carry case change changelog check ci class
clean clear clearer code come command comment commit conflict continue correct couple create current day debug
decide default delete dependency diff different do doc docstring done down duplicate each easier either else
empty end enough error even ever every everything exist explain extract fail false faster feel few figure file
find fine finish first fix format formatter function get git give go good great green handle happen happy help
helper hold idea ignore implement import install instead issue keep know last later least leave left let like
line lint list little log long longer look lot love main make many match maybe mean merge message method mind
minute miss more morning most mostly move much must name need never new next nice no not note nothing now
number off ok okay old once one only open option other out output over own pass phase pick place plan pr
previous print problem pull push put quick read readme really rebase refactor remove rename request rerun
resolve rest restart revert review right run same say second see seem sense session set share short shorter
show side simple since skip something sorry sound spec split squash stage start status step still stop suggest
suite summary sure take tell test thank thing think third three through tidy time today tomorrow true try two
type typo undo unit unused up update use value variable version wait want way well went whatever whether
without work write wrong yes yet"""
EVERYDAY = frozenset(_EVERYDAY.split())

_IRREGULAR = """begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten fall/fell/fallen
feel/felt find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given
go/goes/went/gone grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept
know/knew/known lead/led leave/left lose/lost make/made matrix/matrices mean/meant meet/met mouse/mice
override/overrode/overridden overwrite/overwrote/overwritten pay/paid person/people rebuild/rebuilt
rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold send/sent show/shown sing/sang/sung
sleep/slept speak/spoke/spoken spend/spent stick/stuck take/took/taken teach/taught tell/told think/thought
throw/threw/thrown understand/understood win/won write/wrote/written"""
IRREGULAR = {word: group.split("/") for group in _IRREGULAR.split() for word in group.split("/")}


class Stems(dict[str, str]):
    """Word to stem, asked of SQLite so that it cannot disagree with the index."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        try:
            self._db.execute(f"CREATE VIRTUAL TABLE word USING fts5(a, content='', tokenize='{TOKENIZER}')")
        except sqlite3.OperationalError:
            raise NotFound("This Python's SQLite lacks FTS5. Use another, or `--engine grep`.") from None
        self._db.execute("CREATE VIRTUAL TABLE stem USING fts5vocab(word, instance)")

    def __missing__(self, word: str) -> str:
        return self.of_all([word])[word]

    def root(self, word: str) -> str:
        """What all the forms of a word start with."""
        stem = self[word]
        while not word.startswith(stem):
            stem = stem[:-1]
        return stem[:-1] if len(stem) > 3 and stem[-1] in "eiy" else stem or word  # hope, hoping

    def of_all(self, words: Iterable[str]) -> dict[str, str]:
        """The stem of each word. Asking for many costs little more than asking for one."""
        listed = list(words)
        self._db.executemany("INSERT INTO word(rowid, a) VALUES (?, ?)", enumerate(listed))
        found = {word: word for word in listed}
        found |= {listed[row]: stem for stem, row in self._db.execute("SELECT term, doc FROM stem")}
        self._db.rollback()
        self.update(found)
        return found

    def __del__(self) -> None:
        self._db.close()


def compose(text: str) -> str:
    """One character for an accented letter, however it was typed."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """Lower case without Latin accents. The length stays, so that offsets hold for the original."""
    if text.isascii():
        return text.lower()
    data = text.encode()  # Bytes are several times quicker, and a text has few other characters.
    folded = data.lower().decode()
    for letter in set(data.translate(None, _ASCII).decode()):
        latin = letter < "\u0250" or "\u1e00" <= letter <= "\u1eff"
        bare = unicodedata.normalize("NFD", letter)[0] if latin else letter
        folded = folded.replace(letter, _UNMARKED.get(bare, bare).lower())
    return folded


def split(text: str) -> list[str]:
    """The words of a text. A run of CJK gives its overlapping pairs, spaced as the index has them."""
    words: list[str] = []
    for run in re.findall(r"[^\W_]+", text):
        for wide, group in groupby(run, lambda character: character >= WIDE):
            letters = "".join(group)
            words += map(" ".join, pairwise(letters)) if wide and len(letters) > 1 else [letters]
    return words


def parts(word: str) -> list[str]:
    """`getUserName` as get, User, Name."""
    return [word] if word[1:].islower() else re.split(f"(?={_HUMP})", word)


def is_edge(text: str, at: int) -> bool:
    """Whether a word, or a part of an identifier, can start or end at this offset."""
    pair = text[at - 1 : at + 1] if at else ""
    if len(pair) < 2 or not pair.isalnum() or max(pair) >= WIDE:
        return True
    return pair[1].isupper() and re.compile(_HUMP).match(text, at) is not None


def indexable(text: str) -> str:
    """The text with CJK spaced out, followed by the parts of its camelCase identifiers."""
    identifiers = []
    for match in re.finditer(_HUMP + "[A-Za-z0-9]*", text):
        before = text[max(0, match.start() - 40) : match.start()]
        identifiers += parts(before[len(before.rstrip(_ALPHANUMERIC)) :] + match[0])
    others = set() if text.isascii() else set(text.encode().translate(None, _ASCII).decode())
    for letter in others & _UNMARKED.keys():
        text = text.replace(letter, _UNMARKED[letter])
    if max(others, default="") >= WIDE:
        text = re.sub("[^\x00-\u2e7f]+", lambda m: f" {' '.join(m[0])} ", text)
    return f"{text}\n{' '.join(identifiers)}"


def slips(word: str) -> set[str]:
    """Every spelling one typing mistake away. People seldom get the first letter wrong."""
    found = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        found |= {head + letter + rest for letter in LETTERS for rest in (tail, tail[1:])}
    return found
