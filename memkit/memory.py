"""Interim facade: search only."""

import os
from collections.abc import Callable
from pathlib import Path

from memkit.store.root import Store, default_root
from memkit.store.view import View


class Memory:
    def __init__(
        self, root: Path | str | None = None, *, on_remark: Callable[[str], None] = lambda text: None
    ) -> None:
        self.root = Path(os.path.abspath(root)) if root else default_root()
        self._remark = on_remark

    def view(self) -> View:
        return View(Store(self.root, self._remark), Path.cwd(), None, None, False)

    def search(
        self, query, *, limit=10, engine=None, regex=False, project=None, all_projects=False, **filters
    ):
        from memkit.search import search

        view = self.view()
        where = view.scope(project, all_projects)._replace(**filters)
        engine = engine or ("grep" if regex else view.store.config.engine)
        favour = view.project.names
        return view.consult(
            lambda c: search(c, query, engine=engine, where=where, limit=limit, regex=regex, favour=favour)
        )
