"""Lays out a report's numbers as one HTML page, which needs no script and no network."""

import base64
import math
from typing import Any

from kerasnli.analysis import charts
from kerasnli.analysis.attention_view import attention_view
from kerasnli.analysis.examples import MOST_TOKENS
from kerasnli.analysis.labels import TWO_WAY_NOTE
from kerasnli.analysis.markup import Html, label_chip, table, tag
from kerasnli.analysis.metrics import MOST_IN_MATRIX, commonest_confusions, counted
from kerasnli.analysis.projection import FEWEST_POINTS
from kerasnli.analysis.style import BLUE, CSS, MOST_MARKED, MUTED, RULE, label_marks, shade

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_BESIDE = 4  # Labels, for a confusion matrix that takes half of the page's width.

Numbers = dict[str, Any]


def render(numbers: Numbers) -> str:
    """Returns the page for the numbers that `write_report` works out."""
    marks = label_marks({name: row["support"] for name, row in numbers["per_class"].items()})
    chips = {name: label_chip(name, mark) for name, mark in marks.items()}
    sections = {
        "Classes": _classes(numbers, chips),
        "Features and calibration": [_columns(_features(numbers, marks), _calibration(numbers))],
        "Training": _training(numbers["history"]),
        "Sentence length": _lengths(numbers),
        "Hard kinds of pair": _kinds(numbers),
        "Most confident errors": _errors(numbers, chips),
    }
    if numbers["unknown_words"]["pairs"]:
        sections["Unknown words"] = _unknown(numbers["unknown_words"])
    if numbers["attention"] is not None:
        sections["Attention"] = _attention(numbers["attention"], chips)
    anchors = {name: name.lower().replace(" ", "-") for name in sections}
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{numbers['title']} on {numbers['source']}"),
        tag("style", Html(CSS)),
    )
    body = tag(
        "body",
        _header(numbers),
        tag("nav", *(tag("a", name, href=f"#{anchor}") for name, anchor in anchors.items())),
        *(
            tag("section", tag("h2", name), *parts, id=anchors[name])
            for name, parts in sections.items()
        ),
        tag("footer", f"Made by kerasnli {numbers['kerasnli']}. Intervals are 95% Wilson."),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _header(numbers: Numbers) -> Html:
    about = f"{counted(numbers['n'], 'pair')} from {numbers['source']}"
    if numbers["skipped"]:
        about += f" ({counted(numbers['skipped'], 'row')} skipped)"
    classes, calibration = numbers["per_class"], numbers["calibration"]
    commonest = max(classes, key=lambda name: classes[name]["support"])
    baseline = classes[commonest]["support"] / numbers["n"]
    guess = math.log(len(classes))
    cards = [
        ("Accuracy", f"{numbers['accuracy']:.1%}", f"95% interval {_interval(numbers)}"),
        ("Majority baseline", f"{baseline:.1%}", f"always answering {commonest}"),
        ("Log loss", f"{calibration['log_loss']:.3f}", f"nats; an even guess gives {guess:.3f}"),
        ("Calibration error", f"{calibration['ece']:.1%}", "mean |confidence \u2212 accuracy|"),
    ]
    drawn = (tag("div", name, tag("b", value), tag("small", note)) for name, value, note in cards)
    notes = [_note(about), *([tag("p", TWO_WAY_NOTE)] if numbers.get("two_way") else [])]
    return tag("header", tag("h1", numbers["title"]), *notes, tag("div", *drawn, class_="cards"))


def _classes(numbers: Numbers, chips: dict[str, Html]) -> list[Html]:
    scores = [
        [chips[name], *(f"{row[key]:.3f}" for key in ("precision", "recall", "f1"))]
        + [f"{row['support']:,}"]
        for name, row in numbers["per_class"].items()
    ]
    head = ["Label", "Precision", "Recall", "F1", "Pairs"]
    by_label = [tag("h3", "Scores by label"), table(head, scores, "scores")]
    if len(chips) > MOST_IN_MATRIX:
        return [_columns(by_label, _confusion_list(numbers, chips))]
    matrix = _confusion_matrix(numbers, chips)
    return [*by_label, *matrix] if len(chips) > _MOST_BESIDE else [_columns(by_label, matrix)]


def _confusion_matrix(numbers: Numbers, chips: dict[str, Html]) -> list[Html]:
    rows = []
    for chip, counts in zip(chips.values(), numbers["confusion"], strict=True):
        shares = [count / max(sum(counts), 1) for count in counts]
        cells = (
            tag("td", f"{count:,} ", tag("small", f"({share:.0%})"), style=shade(share))
            for count, share in zip(counts, shares, strict=True)
        )
        rows.append([chip, *cells])
    heading = tag("h3", "Confusion matrix ", tag("small", "with each row's shares"))
    return [heading, table(["True \\ predicted", *chips], rows, "confusion")]


def _confusion_list(numbers: Numbers, chips: dict[str, Html]) -> list[Html]:
    support = {name: row["support"] for name, row in numbers["per_class"].items()}
    rows = [
        [chips[true], chips[predicted], f"{count:,}", f"{count / support[true]:.0%}"]
        for true, predicted, count in commonest_confusions(numbers)
    ]
    heading = tag("h3", "Commonest errors ", tag("small", "the JSON file has the whole matrix"))
    return [heading, table(["Label", "Predicted", "Pairs", "Share"], rows, "mix-ups")]


def _features(numbers: Numbers, marks: dict[str, int]) -> list[Html]:
    heading, tsne = tag("h3", "t-SNE of the pair features"), numbers["tsne"]
    if tsne is None:
        return [
            heading,
            _note(f"t-SNE needs at least {FEWEST_POINTS} pairs whose features differ."),
        ]
    shown, total = len(tsne["indices"]), numbers["n"]
    which = f"A seeded random sample of {shown:,} of the" if shown < total else "All"
    caption = (
        f"The classifier's input, by true label. {which} {total:,} pairs, at perplexity "
        f"{tsne['perplexity']}. Neighbours are alike; distances between clusters mean little."
    )
    named = {name if mark < MOST_MARKED else "other labels": mark for name, mark in marks.items()}
    legend = (label_chip(name, named[name]) for name in sorted(named, key=named.__getitem__))
    chart = charts.tsne_chart(tsne, list(marks.values()))
    figure = _figure(chart, "t-SNE of the pair features", caption)
    return [heading, tag("div", *legend, class_="legend"), figure]


def _calibration(numbers: Numbers) -> list[Html]:
    chart = charts.reliability_chart(numbers["calibration"]["bins"], 1 / len(numbers["per_class"]))
    caption = "With 95% intervals. Below the dashed line, the model is too sure."
    return [tag("h3", "Calibration"), _figure(chart, "Accuracy against confidence", caption)]


def _training(history: list[Numbers]) -> list[Html]:
    if not history:
        return [_note("This run has no training history.")]
    curves = (
        [_figure(charts.training_curve(history, measure), f"Train and dev {measure} by step")]
        for measure in ("loss", "accuracy")
    )
    note = (
        "Train figures are means since the previous point, with dropout on and any L2 penalty in "
        "the loss. Dev is the run's own dev set."
    )
    return [_note(note), _columns(*curves)]


def _lengths(numbers: Numbers) -> list[Html]:
    panels = []
    for side, lengths in numbers["lengths"].items():
        summary = "mean {mean:.1f} tokens, median {median:g}, longest {max}".format(**lengths)
        chart = charts.length_chart(lengths["bins"], side, numbers["accuracy"])
        heading = tag("h3", f"{side.capitalize()} ", tag("small", summary))
        panels.append([heading, _figure(chart, f"Accuracy and pairs by {side} length")])
    note = "Accuracy with its 95% interval, above the number of pairs of each length."
    return [_note(note), _columns(*panels)]


def _kinds(numbers: Numbers) -> list[Html]:
    lowest = min(k["interval"][0] for k in (numbers, *numbers["kinds"].values()) if k["n"])
    start = math.floor(10 * lowest) / 10
    rows = []
    for name, kind in numbers["kinds"].items():
        title = name.replace("_not_", ", not ").replace("_", " ").capitalize()
        row: list[str] = [tag("td", title, tag("small", kind["definition"])), f"{kind['n']:,}"]
        if kind["n"]:
            row += [f"{kind['accuracy']:.1%}", _interval(kind)]
            row += [f"{100 * (kind['accuracy'] - numbers['accuracy']):+z.1f}"]
            row += [_interval_bar(kind, numbers["accuracy"], start)]
        else:
            row += ["\u2013"] * 3 + [""]
        rows.append(row)
    note = (
        "Gupta and Desai found word overlap, pronouns and long sentences hard. A pair can be of "
        "several kinds, and each kind has its own mix of labels. The dashed line is all pairs."
    )
    head = ["Kind", "Pairs", "Accuracy", "95% interval", "Against all", f"From {start:.0%} to 100%"]
    return [_note(note), table(head, rows, "kinds")]


def _interval_bar(kind: Numbers, overall: float, start: float) -> Html:
    values = (*kind["interval"], kind["accuracy"], overall)
    low, high, point, mark = (round(200 * (x - start) / (1 - start), 1) for x in values)
    return tag(
        "svg",
        tag("path", d="M0 6v12m0-6h200m0-6v12", stroke=RULE, fill="none"),
        tag("path", d=f"M{mark} 0v24", stroke=MUTED, stroke_dasharray="3 2"),
        tag("path", d=f"M{low} 12H{high}", stroke=BLUE, stroke_width=2),
        tag("circle", cx=point, cy=12, r=3.5, fill=BLUE),
        width=208,
        height=24,
        viewBox="-4 0 208 24",
        aria_hidden="true",
    )


def _errors(numbers: Numbers, chips: dict[str, Html]) -> list[Html]:
    if not numbers["errors"]:
        return [_note("The model made no errors on these pairs.")]
    rows = [
        [tag("td", error[side], class_="text", dir="auto") for side in ("premise", "hypothesis")]
        + [chips[error["label"]], chips[error["predicted"]], f"{error['confidence']:.1%}"]
        for error in numbers["errors"]
    ]
    total = round(numbers["n"] * (1 - numbers["accuracy"]))
    note = f"{len(rows)} of {counted(total, 'error')}, the surest first. Some may be mislabelled."
    head = ["Premise", "Hypothesis", "Label", "Predicted", "Probability"]
    return [_note(note), table(head, rows, "errors")]


def _unknown(found: Numbers) -> list[Html]:
    note = (
        f"{counted(found['pairs'], 'pair')} with a word that the model has no vector for, and "
        f"{found['accuracy']:.1%} of them right. The commonest words, with their counts of pairs:"
    )
    words = ", ".join(f"{word} ({count})" for word, count in found["commonest"].items())
    return [_note(note), tag("p", words, class_="text")]


def _attention(examples: list[Numbers], chips: dict[str, Html]) -> list[Html]:
    if not examples:
        return [_note(f"Every pair has a sentence of over {MOST_TOKENS} tokens, too long to draw.")]
    note = (
        "Among short pairs, the surest right answer for each common label, and the surest error. "
        "Each row is a part of the hypothesis, and shares out 100% of its attention over the "
        "premise. Weights from 10% up are written; point at a cell or a phrase for the rest."
    )
    return [_note(note), *(attention_view(example, chips) for example in examples)]


def _interval(score: Numbers) -> str:
    low, high = score["interval"]
    return f"{100 * low:.1f}\u2013{high:.1%}"


def _note(text: str) -> Html:
    return tag("p", text, class_="note")


def _columns(*columns: list[Html]) -> Html:
    return tag("div", *(tag("div", *parts) for parts in columns), class_="columns")


def _figure(png: bytes, description: str, caption: str = "") -> Html:
    image = tag(
        "img", src=f"data:image/png;base64,{base64.b64encode(png).decode()}", alt=description
    )
    return tag("figure", image, tag("figcaption", caption) if caption else "")
