"""The examples in the documentation run, and its links lead somewhere."""

import re

import pytest

from simlab.learners import registry
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "written"),
    [
        ("README.md", {"wine.model"}),
        (
            "docs/python.md",
            {"wine.model", "wine.simlab", "wine.html", "predictions.csv", "taught.ipynb"},
        ),
        *((f"docs/{name}.md", set()) for name in ("judgements", "labelling", "similar")),
        *((f"docs/{name}.md", set()) for name in ("advice", "baselines", "comparing", "jsl")),
        ("docs/development.md", set()),
        *((f"docs/{name}.md", set()) for name in ("embeddings", "outcomes", "scores", "splits")),
        *((f"docs/{name}.md", set()) for name in ("decisions", "predictions", "results")),
        ("docs/portable.md", {"wine-metric.json", "wine-metric.csv"}),
        ("docs/app.md", set()),
    ],
)
def test_the_python_examples_run(page, written, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})
    exec(
        "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)),
        {},
    )
    assert {path.name for path in tmp_path.iterdir()} == written


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def broken_links(page):
    """The links to a missing file, or to a heading that it lacks. Anchors are as on GitHub."""
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    (tmp_path / "b.md").write_text("## JSL's `bound`, in full\n```\n# comment\n```\n")
    good = ["b.md", "b.md#jsls-bound-in-full", "#top", "https://example.org/#x"]
    bad = ["c.md", "b.md#top", "b.md#comment", "#end"]
    (tmp_path / "a.md").write_text("# Top\n" + " ".join(f"[x]({link})" for link in good + bad))
    assert broken_links(tmp_path / "a.md") == bad
