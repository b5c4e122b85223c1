"""A board beside its solution, as HTML that needs no script and loads nothing."""

from collections.abc import Iterator
from html import escape

_SQUARE = 100
# U+FE0E keeps the pawn from being drawn as an emoji.
_MEN = dict(zip("kqrbnp", ["♚", "♛", "♜", "♝", "♞", "♟\ufe0e"], strict=True))
_FONT = "'DejaVu Sans', 'Segoe UI Symbol', 'Apple Symbols', sans-serif"
_WHITE = 'fill="#fff" stroke="#16181c" stroke-width="5" stroke-linejoin="round" paint-order="stroke"'


def figure(fen: str, arrows: list[str], text: str) -> str:
    """`arrows` are moves in UCI notation."""
    ranks = fen.split()[0].split("/")
    rows = ["".join("." * int(c) if c.isdigit() else c for c in rank) for rank in ranks]
    size = len(rows) * _SQUARE
    shapes = [*_squares(len(rows)), *(_arrow(move, len(rows)) for move in arrows), *_men(rows)]
    side = "White" if fen.split()[1] == "w" else "Black"
    return (
        '<div style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size} {size}" width="300"'
        f' height="300" role="img" aria-label="{escape(fen)}" font-family="{_FONT}">'
        f"{''.join(shapes)}</svg>"
        f'<pre style="flex:1 1 18em;white-space:pre-wrap">{side} to move\n\n{escape(text)}</pre>'
        "</div>"
    )


def _squares(side: int) -> Iterator[str]:
    label = f'fill="#43301d" font-size="{5 + 2 * side}"'
    for rank in range(side):
        for file in range(side):
            x, y = file * _SQUARE, (side - 1 - rank) * _SQUARE
            fill = "#eedfc0" if (file + rank) % 2 else "#b58d67"
            yield f'<rect x="{x}" y="{y}" width="{_SQUARE}" height="{_SQUARE}" fill="{fill}"/>'
            if file == 0:
                yield f'<text x="3" y="{y + 20}" {label}>{rank + 1}</text>'
            if rank == 0:
                yield f'<text x="{x + 84}" y="{y + 95}" {label}>{"abcdefgh"[file]}</text>'


def _men(rows: list[str]) -> Iterator[str]:
    for row, men in enumerate(rows):
        for file, man in enumerate(men):
            if man != ".":
                paint = _WHITE if man.isupper() else 'fill="#16181c"'
                yield (
                    f'<text x="{file * _SQUARE + 50}" y="{row * _SQUARE + 80}" font-size="84"'
                    f' text-anchor="middle" {paint}>{_MEN[man.lower()]}</text>'
                )


def _arrow(move: str, side: int) -> str:
    start, end = (
        complex("abcdefgh".index(name[0]) + 0.5, side - int(name[1]) + 0.5) * _SQUARE
        for name in (move[:2], move[2:4])
    )
    along = (end - start) / abs(end - start)
    neck = end - 40 * along
    half = [(start, 8), (neck, 8), (neck, 26)]
    outline = [*half, (end, 0), *((point, -width) for point, width in reversed(half))]
    corners = (point + 1j * along * width for point, width in outline)
    points = " ".join(f"{corner.real:.0f},{corner.imag:.0f}" for corner in corners)
    return f'<polygon points="{points}" fill="#1d7440" opacity=".75"/>'
