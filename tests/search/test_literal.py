"""The grep engine with each of its programs, and Spotlight with a stand-in for mdfind."""

import shutil

import pytest

from memkit.errors import BadInput, NotFound


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Leave only these programs, and git, on PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()

    def tools(*names):
        for name in ("git", *names):
            (folder / name).symlink_to(shutil.which(name) or pytest.skip(f"{name} is not installed"))
        monkeypatch.setenv("PATH", str(folder))
        return folder

    return tools


@pytest.fixture(params=["rg", "grep"])
def grep(request, tools, memory):
    tools(request.param)

    def grep(query, **options):
        found = memory.search(query, engine="grep", **options)
        return [(hit.id, hit.line, *(hit.snippet[a:b] for a, b in hit.matches)) for hit in found]

    return grep


def test_literal_text_in_any_case_newest_first(grep, write):
    write("memory/2026-01-01.md", "one\nCAFÉ a.b and café a.b\n")
    write("memory/2026-01-02.md", b"\xef\xbb\xbfstray \xff\r\n\r\ncaf\xc3\xa9 a.b\r\n")
    write("memory/2026-01-03.md", "café axb\n")
    assert grep("café a.b") == [("2026-01-02", 3, "café a.b"), ("2026-01-01", 2, "CAFÉ a.b", "café a.b")]
    assert len(grep("café", limit=1)) == 1


@pytest.mark.parametrize("query", ["--pre=touch", "-f", "--", "-e", "$(id)", "a\\"])
def test_a_query_is_never_an_option(grep, write, query):
    write("memory/a.md", f"run it with {query} once\n")
    assert grep(query) == [("a", 1, query)]


def test_only_notes_in_the_catalog_are_searched(grep, write, root, monkeypatch):
    for name in ("odd: name\n.md", "a.txt", ".hidden.md", "archive/old.md"):
        write(f"memory/{name}", "needle")
    write("memory/.ignore", "*")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(write("rgrc", "--invert-match\n")))
    assert grep("needle") == [("odd: name\n", 1, "needle")]
    assert len(grep("needle", archived=True)) == 2


@pytest.mark.parametrize(
    ("pattern", "match"),
    [
        (r"port \d{4}\b", "Port 8080"),
        (r"(?:host|port)\s\w+", "Port 8080"),
        (r"[\w.\-]+\.py$", "my-app.py"),
        (r"[[:digit:]]+", "8080"),
        (r"^port.*?in", "Port 8080 in"),
        (r"src\/", "src/"),
    ],
)
def test_regular_expressions(grep, write, pattern, match):
    write("memory/a.md", "# A\r\nPort 8080 in src/my-app.py\r\n")
    assert grep(pattern, regex=True) == [("a", 2, match)]


@pytest.mark.parametrize("pattern", ["(", "[a", "*a", "a(?=b)", r"(a)\1", "[z-a]", "a\\"])
def test_a_bad_pattern_is_explained_in_one_line(grep, write, pattern):
    write("memory/a.md", "text")
    with pytest.raises(BadInput) as caught:
        grep(pattern, regex=True)
    assert "\n" not in str(caught.value)


def test_says_so_when_there_is_no_grep(tools, memory):
    tools()
    with pytest.raises(NotFound, match="--engine index"):
        memory.search("word", engine="grep")


@pytest.fixture
def mdfind(tools):
    program = tools("grep") / "mdfind"

    def mdfind(script):
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    return mdfind


def test_spotlight_gives_the_notes_among_what_mdfind_finds(mdfind, memory, write, root, tmp_path):
    note, stranger = write("memory/a.md", "# A\npolling is long\n"), write("elsewhere.md", "long polling")
    write("memory/b.md", "-long polling")
    mdfind(f'printf "%s\\n" "$@" > {tmp_path}/arguments; echo {stranger}; echo {note}')
    [hit] = memory.search("-long polling", engine="spotlight")
    assert (hit.id, hit.line, hit.snippet) == ("a", 2, "polling is long")
    assert (tmp_path / "arguments").read_text() == f"-onlyin\n{root / 'memory'}\nlong polling\n"


@pytest.mark.parametrize("script", ["exit 1", "true", None])
def test_spotlight_falls_back_on_grep(mdfind, memory, write, script):
    write("memory/a.md", "long polling")
    if script:
        mdfind(script)
    assert [hit.id for hit in memory.search("long polling", engine="spotlight")] == ["a"]
