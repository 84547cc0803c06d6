"""The manual's examples run and print what their page shows, and its links resolve."""

import re
import sys
from functools import partial

import pytest
from doc_examples import BLOCK, check_page_examples
from helpers import ROOT, run_cli, run_process

from semdeap.operators.registry import OPERATORS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The README's examples run on an installed wheel, in test_wheel.py.
PAGES_WITH_EXAMPLES = [page for page in PAGES[1:] if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.stem)
def test_examples_print_documented_output(page, tmp_path, stub_savefig):
    run_cli("examples", cwd=tmp_path)
    check_page_examples(page, tmp_path, {"semdeap": run_cli, "python": partial(run_process, sys.executable)})


def test_examples_command_overwrites_nothing(tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/rdo.yaml").write_text("mine")
    assert "rdo.yaml" in run_cli("examples", cwd=tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def list_anchors(page):
    """Return the fragment identifier of each heading of `page`."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


def test_every_operator_is_documented():
    text = (ROOT / "docs/operators.md").read_text()
    assert [name for name in OPERATORS if f"`{name}`" not in text] == []
