"""The report of a run: one HTML file that loads nothing and runs no script."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

import polars as pl

from annotator.results.summary import BINS, SURE, neediest_first

_MOST_TABLES = 25
_MOST_LINES = 200
_LONGEST_TEXT = 400


@dataclass(frozen=True)
class Listing:
    """A section that shows the first rows of a frame, with its columns as they are."""

    title: str
    rows: pl.DataFrame
    note: str = ""


@dataclass(frozen=True)
class GoldComparison:
    scores: Mapping[str, Mapping[str, float]]  # by task
    kinds: pl.DataFrame  # how many errors of each kind each task has
    errors: Sequence[Listing]
    warning: str = ""


def render_report(
    summaries: pl.DataFrame, problems: Sequence[str], listings: Sequence[Listing], gold: GoldComparison | None
) -> str:
    """`summaries` is what `summarize` gives. An empty listing is left out."""
    messages = Listing("Problems", text_rows(["message"], ([line] for line in problems)))
    # With a glossary, the answers are terms for columns, and there are no cells to link.
    of_cells = bool(summaries["cells"].sum() or not summaries["types"].sum())
    parts = [
        *([_scores(gold)] if gold else []),
        _coverage(summaries, of_cells),
        *([_listing(messages)] if problems else []),
        *map(_listing, gold.errors if gold else []),
        *([_histogram(summaries), _needy_tables(summaries)] if of_cells else []),
        *(_listing(each) for each in listings if each.rows.height),
    ]
    # Not Jinja: importing it would take longer than a small run's annotating.
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return page.substitute(sections="\n".join(parts))


def text_rows(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> pl.DataFrame:
    """A file's name need not be valid Unicode, and a frame holds nothing else."""
    valid = [[text.encode(errors="backslashreplace").decode() for text in row] for row in rows]
    return pl.DataFrame(valid, dict.fromkeys(columns, pl.String), orient="row")


def _coverage(summaries: pl.DataFrame, of_cells: bool) -> str:
    total = summaries.select("cells", "linked", "doubtful", "types", "relations").sum().row(0, named=True)
    cells = [
        (
            f"{total['linked'] / max(total['cells'], 1):.1%}",
            f"linked: {total['linked']:,} of {total['cells']:,} cells",
        ),
        (f"{total['doubtful']:,}", "doubtful cells"),
    ]
    figures = [
        (f"{summaries.height:,}", "tables"),
        *(cells if of_cells else []),
        (f"{total['types']:,}", "column types"),
        (f"{total['relations']:,}", "relations"),
    ]
    return _figures(figures)


def _figures(figures: Iterable[tuple[str, str]]) -> str:
    items = "".join(f"<li><b>{value}</b>{escape(meaning)}</li>" for value, meaning in figures)
    return f'<ul class="figures">{items}</ul>'


def _histogram(summaries: pl.DataFrame) -> str:
    counts = summaries["histogram"].to_numpy().reshape(-1, BINS).sum(axis=0).tolist()
    bars = "".join(
        f'<li class="{"sure" if at >= SURE * BINS else "doubtful"}" '
        f'title="{count:,} links from {at / BINS:.0%} to {(at + 1) / BINS:.0%}">'
        f"<span>{f'{count:,}' if count else ''}</span>"
        f'<i style="height:{max(140 * count / max(*counts, 1), 2 * bool(count)):.0f}px"></i></li>'
        for at, count in enumerate(counts)
    )
    axis = "".join(f"<span>{step}%</span>" for step in range(0, 101, 20))
    return _section("Confidence of the links", f'<ol class="histogram">{bars}</ol><p class="axis">{axis}</p>')


def _needy_tables(summaries: pl.DataFrame) -> str:
    needy = neediest_first(summaries.filter((pl.col("doubtful") > 0) | (pl.col("linked") == 0)))
    note = f"A cell is doubtful if its link, or its lack of one, is less than {SURE:.0%} sure."
    rows = needy.head(_MOST_TABLES).select("table", "cells", "linked", "doubtful", "risk").rows()
    listing = _table(["Table", "Cells", "Linked", "Doubtful", "Expected errors"], rows, needy.height)
    return _section("Tables most in need of review", f"<p>{note}</p>{listing}")


def _scores(gold: GoldComparison) -> str:
    figures = "".join(
        _figures(
            (f"{value:.3f}", f"{task.upper()} {name.upper() if len(name) == 2 else name}")
            for name, value in scores.items()
        )
        for task, scores in gold.scores.items()
    )
    warning = f'<p class="warning">{escape(gold.warning)}</p>' * bool(gold.warning)
    return _section("Scores against gold", warning + figures) + _listing(
        Listing("Errors by kind", gold.kinds)
    )


def _listing(listing: Listing) -> str:
    header, rows = [name.capitalize() for name in listing.rows.columns], listing.rows.head(_MOST_LINES).rows()
    note = f"<p>{escape(listing.note)}</p>" * bool(listing.note)
    return _section(escape(listing.title), note + _table(header, rows, listing.rows.height))


def _section(title: str, content: str) -> str:
    return f"<section><h2>{title}</h2>{content}</section>"


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], total: int) -> str:
    if not rows:
        return "<p>None.</p>"
    numeric = [any(isinstance(value, int | float) for value in column) for column in zip(*rows, strict=True)]

    styles = [' class="number"' * number for number in numeric]

    def line(tag: str, values: Sequence[object]) -> str:
        cells = (f"<{tag}{style}>{_text(value)}</{tag}>" for style, value in zip(styles, values, strict=True))
        return f"<tr>{''.join(cells)}</tr>\n"

    rest = f"<p>And {total - len(rows):,} more.</p>" if total > len(rows) else ""
    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>{rest}"


def _text(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    return "–" if value is None else escape(str(value)[:_LONGEST_TEXT])
