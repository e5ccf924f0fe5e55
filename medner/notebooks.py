"""What `medner.load` returns: an extractor whose results a notebook can show."""

from collections.abc import Iterable

from medner.extractor import Extractor
from medner.schemas import Tables


class Result(Tables):
    """Tables by name. A notebook shows them as marked-up text."""

    def _repr_html_(self) -> str:
        from medner.exports.display import to_html

        return to_html(self)


class NotebookExtractor(Extractor):
    def __call__(self, texts: str | Iterable[str | None]) -> Result:
        return Result(super().__call__(texts))
