"""Building blocks of a page. All text that passes through them is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

Cell = str | int | float | None


def page(title: str, *parts: str) -> str:
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{style}</style>\n<h1>{escape(title)}</h1>\n{''.join(parts)}</html>\n"
    )


def section(title: str, *parts: str) -> str:
    return f"<section><h2>{escape(title)}</h2>{''.join(parts)}</section>\n"


def paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def folded(label: str, content: str) -> str:
    return f"<details><summary>{escape(label)}</summary>{content}</details>"


def table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    rows = list(rows)
    styles = ["" if isinstance(cell, str) else "number" for cell in rows[0]]

    def line(tag: str, cells: Sequence[Cell]) -> str:
        pairs = zip(styles, map(shown, cells), strict=False)
        return "<tr>" + "".join(f'<{tag} class="{style}">{escape(text)}</{tag}>' for style, text in pairs) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if abs(cell) >= 99.95 else f"{cell:#.3g}"
    return "–" if cell is None else str(cell)
