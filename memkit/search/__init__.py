"""One search function, four engines, one kind of result. An engine is imported when it is used."""

from memkit.errors import BadInput
from memkit.search.hits import Hit, Results, succession
from memkit.store.catalog import Catalog
from memkit.store.config import ENGINES, LITERAL_ENGINES
from memkit.store.filters import Filter

__all__ = ["Hit", "Results", "search"]


def search(
    catalog: Catalog,
    query: str,
    *,
    engine: str,
    where: Filter,
    limit: int,
    regex: bool = False,
    favour: frozenset[str] = frozenset(),
) -> Results:
    """The best matches among the notes that `where` admits. The projects in `favour` win near-ties."""
    if engine not in ENGINES:
        raise BadInput(f"There is no engine {engine!r}. Use one of {', '.join(ENGINES)}.")
    if not query.strip() or limit < 1:
        return Results()
    if engine in LITERAL_ENGINES:
        from memkit.search import literal

        found = literal.spotlight(catalog, query, where, limit) if engine != "grep" and not regex else None
        found = found or literal.grep(catalog, query, where, limit, regex)
    elif regex:
        raise BadInput(f"The {engine} engine takes words, not a regular expression. Add `--engine grep`.")
    elif engine == "semantic":
        from memkit.search import semantic

        found = semantic.search(catalog, query, where, limit, favour)
    else:
        from memkit.search import ranking

        found = ranking.search(catalog, query, where, limit, favour)
    return Results(succession(catalog, where, found)[:limit], found.elsewhere)
