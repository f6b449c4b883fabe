"""Tell the code that the paper does not need: drafts, posters, and other papers' analyses."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from replaudit.study.folder import Study
from replaudit.study.order import roles
from replaudit.study.order.dependencies import ScriptGraph
from replaudit.words.lists import holds, is_one


class SideCode:
    def __init__(self, study: Study, papers: Sequence[str]) -> None:
        self._study, self._papers = study, papers

    def __contains__(self, file: str | None) -> bool:
        return bool(file and self._is_named_so(file) and not self._serves_the_rest(file))

    def _is_named_so(self, file: str) -> bool:
        path = PurePosixPath(file)
        if file in self._study.reasons or roles.shelf_of(file) or self._is_another_paper_s(path):
            return True
        return roles.is_side(file)

    def _is_another_paper_s(self, path: PurePosixPath) -> bool:
        """It lies in `papers/second/`, and the paper in `papers/first/`."""
        papers = [PurePosixPath(each).parents for each in self._papers]
        return any(
            is_one(folder.parent.name, "papers_folder")
            and not holds(folder.name, "part_of_a_paper")
            and any(folder.parent in above[1:] for above in papers)
            and not any(folder in above for above in papers)
            for folder in path.parents[:-1]
        )

    def _serves_the_rest(self, file: str) -> bool:
        """Other code runs it or reads what it writes, or there is no other code."""
        if file not in self._study.sources:
            return False
        own = self._graph.data_files(file)
        return not self._rest or any(
            file in self._graph.uses[other] or own.feeds(self._graph.data_files(other))
            for other in self._rest
        )

    @cached_property
    def _rest(self) -> list[str]:
        return [file for file in self._study.reached if not self._is_named_so(file)]

    @cached_property
    def _graph(self) -> ScriptGraph:
        return ScriptGraph(self._study.sources)
