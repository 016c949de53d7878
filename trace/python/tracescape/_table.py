"""A query's rows."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _tracescape

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

SHOWN_ROWS = 20
SHOWN_LETTERS = 80


class Table:
    """Rows in Arrow's memory, for any library that takes an Arrow stream. Iterating gives tuples."""

    def __init__(self, native: _tracescape.Table) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        return self._native.columns()

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self._native.rows(len(self)))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def to_arrow(self) -> pyarrow.Table:
        """Without a copy."""
        import pyarrow

        return pyarrow.table(self)

    def to_polars(self) -> polars.DataFrame:
        """Without a copy."""
        import polars

        return polars.DataFrame(self)

    def to_pandas(self) -> pandas.DataFrame:
        """Its columns stay Arrow's. Only text is copied, since pandas cannot work on views of strings."""
        import pandas
        import pyarrow

        table = self.to_arrow()
        fields = [
            field.with_type(pyarrow.large_string()) if field.type == pyarrow.string_view() else field
            for field in table.schema
        ]
        return table.cast(pyarrow.schema(fields)).to_pandas(types_mapper=pandas.ArrowDtype)

    def _shown(self) -> list[list[str]]:
        def cell(value: object) -> str:
            text = "".join(
                own if own.isprintable() else repr(own)[1:-1] for own in str(value)[: SHOWN_LETTERS + 1]
            )
            return "" if value is None else text[:SHOWN_LETTERS] + "…" * (len(text) > SHOWN_LETTERS)

        return [
            [cell(value) for value in row] for row in [tuple(self.columns), *self._native.rows(SHOWN_ROWS)]
        ]

    def _count(self) -> str:
        return f"{len(self):,} row" + "s" * (len(self) != 1)

    def __repr__(self) -> str:
        rows = self._shown()
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, f"({self._count()})"])

    def _repr_html_(self) -> str:
        def line(tag: str, row: list[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

        titles, *rows = self._shown()
        body = "".join(line("td", row) for row in rows)
        return (
            f"<table><thead>{line('th', titles)}</thead><tbody>{body}</tbody></table><p>{self._count()}</p>"
        )
