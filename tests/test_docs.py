"""The README's figures are those of their sources, and links lead somewhere."""

import re
from pathlib import Path

import pytest

from pipelines import table

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()


def row(page, *first):
    """The cells of the first row that starts so, each cut to its first word."""
    for line in (ROOT / page).read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells and all(map(str.startswith, cells, first)):
            return [re.split(", | ", cell)[0] for cell in cells]
    raise AssertionError(f"{page} has no row {first}")


@pytest.mark.parametrize(
    "ours, theirs",
    [("Percent right", "MultiNLI matched"), ("On photo", "SNLI dev"), ("On ling", "GLUE diag")],
)
def test_accuracies_are_the_model_cards(ours, theirs):
    assert row("README.md", ours)[1:] == row("docs/model-card.md", theirs)[:1:-1]


def test_speeds_are_the_benchmarks():
    runs = [("shipped", "float32"), ("large", "float32"), ("transformers", "float32")]
    small, large, torch, int8 = (
        row("docs/performance.md", f"`{name}`", precision)
        for name, precision in (*runs, ("large", "int8"))
    )
    assert row("README.md", "Pairs a")[1:] == [small[4], large[4], torch[4]]
    assert row("README.md", "In int8")[2] == int8[4]
    assert row("README.md", "Milliseconds")[1:] == [small[6], int8[6], torch[6]]


def test_fine_tuning_and_the_papers_models_are_as_in_the_results():
    sick = row("docs/results.md", "SICK")
    assert f"from {sick[3]}% right to {sick[4]}]" in README
    records = table.read_records(ROOT / "results")
    quoted = re.findall(r"(?m)^\| `([\w-]+)`,.*\| (\d+) \| ([\d.]+) \| ([\d.]+) \|", README)
    assert len(quoted) == 4
    for name, *figures in quoted:
        record = records[name]
        scores = [f"{100 * record[split]['accuracy']:.1f}" for split in ("dev", "test")]
        assert figures == [str(record["config"]["epochs"]), *scores]


def test_links_lead_to_files_and_headings():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"
