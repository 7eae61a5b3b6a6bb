"""The report's colours, which are Okabe and Ito's colour-blind-safe ones."""

INK, MUTED, RULE = "#1c2430", "#5b6675", "#dfe3e8"
BLUE, ORANGE = "#0072b2", "#e69f00"
# What marks a label: its colour, its shape in a chart, and that shape as a character.
MARKS = (
    (BLUE, "o", "\u25cf"),
    (ORANGE, "^", "\u25b2"),
    ("#cc79a7", "s", "\u25a0"),
    ("#009e73", "D", "\u25c6"),
    ("#d55e00", "v", "\u25bc"),
    ("#56b4e9", "P", "\u271a"),
    ("#000000", "*", "\u2605"),
    ("#b8bfc8", ".", "\u2022"),  # All further labels share the last.
)
MOST_MARKED = len(MARKS) - 1


def label_marks(supports: dict[str, int]) -> dict[str, int]:
    """Gives each label its index in `MARKS`. Those with the most pairs get one of their own."""
    commonest = sorted(supports, key=lambda name: -supports[name])[:MOST_MARKED]
    marked = [name for name in supports if name in commonest]
    return {name: marked.index(name) if name in marked else MOST_MARKED for name in supports}
