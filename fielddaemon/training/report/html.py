"""Building blocks of a page. All text that passes through them is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape, unescape
from pathlib import Path

Cell = str | int | float | None

# It also tells our reports from other pages, so reports that are already written must still match it.
_OPENING = (
    '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1"><title>'
)


def page(title: str, *parts: str) -> str:
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    title = escape(title)
    return f"{_OPENING}{title}</title><style>{style}</style>\n<h1>{title}</h1>\n{''.join(parts)}</html>\n"


def model_title(*targets: str) -> str:
    return f"Model of {', '.join(targets)}"


def title_of(path: Path) -> str | None:
    """None if `page` did not write the file."""
    with path.open(encoding="utf-8", errors="replace") as file:
        found = re.match(re.escape(_OPENING) + r"([^<]*)</title><style>[^<]*</style>\n<h1>\1</h1>", file.read(2**16))
    return unescape(found[1]) if found else None


def chapter(title: str, *parts: str) -> str:
    return f"<article><h1>{escape(title)}</h1>{''.join(parts)}</article>\n"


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
