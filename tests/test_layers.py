"""Imports point one way, as docs/architecture.md draws them."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "memkit"
LAYERS = [
    "errors", "text", "store", "wording", "briefing capture changelog claude importers page search sync", "memory",
    "hooks server watch", "cli", "__init__ __main__",
]  # fmt: skip
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}


def imports():
    """For each module, the others that it imports, at its top or within a function."""
    paths = {".".join(p.relative_to(SOURCE).with_suffix("").parts): p for p in SOURCE.rglob("*.py")}
    modules = {name.removesuffix(".__init__"): path for name, path in paths.items()}
    found = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "memkit":
                for alias in node.names:
                    whole = f"{node.module}.{alias.name}".removeprefix("memkit.")
                    found[name].add(whole if whole in modules else whole.rpartition(".")[0])
    return found


def test_a_part_imports_only_itself_and_lower_layers():
    pairs = {(name.split(".")[0], other.split(".")[0]) for name, others in imports().items() for other in others}
    assert ("cli", "memory") in pairs
    assert not [(part, other) for part, other in pairs if part != other and RANK[part] <= RANK[other]]


def test_no_modules_import_each_other():
    assert list(TopologicalSorter(imports()).static_order())  # A cycle raises an error that names it.
