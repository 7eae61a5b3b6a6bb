"""The report's colours and style sheet. The colours are Okabe and Ito's colour-blind-safe ones."""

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


def shade(share: float) -> str:
    """The inline style of a table cell that is as dark as `share`, from 0 to 1."""
    text = "#fff" if share > 0.72 else INK
    return f"background:rgba(0,98,160,{share:.2f});color:{text}"


CSS = (
    f":root {{ --ink: {INK}; --muted: {MUTED}; --rule: {RULE}; --blue: {BLUE}; }}\n"
    + "".join(
        f'.mark-{index}::before {{ content: "{shape}"; color: {colour}; }}\n'
        for index, (colour, _, shape) in enumerate(MARKS)
    )
    + """
* { box-sizing: border-box; print-color-adjust: exact; }
body { max-width: 1120px; margin: 0 auto; padding: 32px 28px; color: var(--ink); background: #fff;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif; }
h1 { margin: 0; font-size: 32px; line-height: 1.2; }
h2 { margin: 36px 0 4px; padding-top: 20px; border-top: 1px solid var(--rule); font-size: 21px; }
h3 { margin: 12px 0 6px; font-size: 15px; }
h1, header p, .text { overflow-wrap: anywhere; unicode-bidi: isolate; }
p { margin: 4px 0 12px; max-width: 52em; }
.note, footer, figcaption, small { color: var(--muted); }
small, figcaption, footer { font-size: 13px; font-weight: normal; }
footer { margin-top: 40px; }
nav { display: flex; flex-wrap: wrap; gap: 2px 20px; font-size: 14px; }
a { color: var(--blue); text-decoration: none; }
a:hover { text-decoration: underline; }
.cards, .columns { display: grid; gap: 12px 36px;
  grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.columns > * { min-width: 0; }
.cards { grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); gap: 12px; margin: 18px 0; }
.cards div { padding: 12px 16px; border-radius: 8px; background: #f3f6f9; }
.cards small { overflow-wrap: anywhere; }
.cards b { display: block; font-size: 28px; line-height: 1.25; }
figure { margin: 0; }
img { width: 100%; max-width: 560px; height: auto; }
.wide { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 10px; border-bottom: 1px solid var(--rule); text-align: right; }
th { color: var(--muted); font-size: 13px; font-weight: 600; }
th:first-child, td:first-child, .errors th, .errors td { text-align: left; }
td small { display: block; }
.mix-ups tr > :nth-child(2) { text-align: left; }
.scores thead th { position: sticky; top: 0; background: #fff; }
@media screen { .wide:has(.scores) { max-height: 600px; } }
.confusion { table-layout: fixed; min-width: 420px; }
.confusion th, .confusion td { padding-inline: 6px; overflow-wrap: anywhere; }
.confusion th:first-child { width: 156px; }
.confusion th + th, .confusion td + td { text-align: center; }
.confusion td + td { border: 2px solid #fff; }
.confusion small { display: inline-block; font-size: 12px; color: inherit; }
.kinds td + td { white-space: nowrap; }
.kinds td:first-child { min-width: 220px; }
.kinds svg { vertical-align: middle; }
.errors td { vertical-align: top; }
.errors .text { min-width: 200px; }
.label { display: inline-block; width: max-content; max-width: 11.5em; padding-left: 18px;
  overflow-wrap: anywhere; text-align: left; vertical-align: top; }
.label::before { float: left; margin-left: -18px; }
.confusion .label { width: auto; }
.legend { display: flex; flex-wrap: wrap; gap: 0 18px; font-size: 13px; }
article { margin: 16px 0; padding: 6px 20px 18px; border: 1px solid var(--rule);
  border-radius: 8px; break-inside: avoid; }
article h3 .label { margin: 0 2px 0 6px; }
.sentences { display: flex; flex-wrap: wrap; gap: 8px 40px; margin-bottom: 12px; }
.sentences figure { max-width: 100%; }
.tree path { fill: none; stroke: #97a1ae; stroke-width: 1.2; }
.tree circle { fill: #e4eef6; }
.tree text { fill: var(--ink); font-size: 13px; text-anchor: middle; unicode-bidi: isolate; }
.tree .number { font-size: 10px; }
.attention { width: auto; font-size: 13px; }
.attention th, .attention td { padding: 1px 8px; border: 0; white-space: nowrap; }
.attention th { color: var(--ink); font-weight: normal; vertical-align: bottom; }
.attention th span { writing-mode: vertical-rl; transform: rotate(180deg); text-align: left; }
.attention th + th, .attention .weight { padding: 2px 0; text-align: center; }
.attention .weight { width: 25px; min-width: 25px; border: 1px solid #eef1f4; font-size: 11px; }
.attention tr > :first-child { text-align: right; }
.attention tr > :last-child { padding-left: 12px; text-align: left; }
.attention small { display: inline; font-size: 11px; }
"""
)
