"""The examples in the docs run."""

import re
from pathlib import Path

import pytest
from doc_examples import code_blocks, run_examples

import sklearn_textsel as ts

ROOT = Path(__file__).parent.parent
TRANSLATED = {ROOT / "README.md": ROOT / "README.zh.md"} | {
    page: ROOT / "docs/zh" / page.relative_to(ROOT / "docs")
    for page in sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("docs/how-to/*.md")])
}
PAGES = [page for page in [*TRANSLATED, *sorted(ROOT.glob("docs/reference/*.md"))] if code_blocks(page)]
# This page needs a real encoder, so tests/real_encoders runs it.
PAGES.remove(ROOT / "docs/reference/encoders.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run(page, reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page, reviews)


@pytest.mark.parametrize("page", TRANSLATED, ids=lambda page: page.name)
def test_the_chinese_page_has_the_same_examples(page):
    assert code_blocks(TRANSLATED[page]) == code_blocks(page)


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda page: page.name)
def test_links_from_outside_the_site_lead_to_files(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (ROOT / target).exists(), target


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda page: page.name)
def test_anchors_from_outside_the_site_lead_to_headings(page):
    """mkdocs checks the anchors only on the pages under docs/."""
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(r"^#+ (.+)", (ROOT / target if target else page).read_text("utf-8"), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target


def test_the_reference_lists_every_public_name():
    assert sorted(
        re.findall(r"^::: [\w.]+\.(\w+)$", (ROOT / "docs/reference/api.md").read_text("utf-8"), re.MULTILINE)
    ) == sorted(dir(ts))


def test_every_tag_is_explained():
    from sklearn_textsel.segmentation._jieba_data import TAGS

    assert set(TAGS) <= set(re.findall(r"`(\w+)`", (ROOT / "docs/reference/text.md").read_text("utf-8")))
