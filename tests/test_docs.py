import re

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def extract_examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def get_relative_path(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if extract_examples(page)], ids=get_relative_path)
def test_examples_run_and_produce_output(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(extract_examples(page)), {})
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=get_relative_path)
def test_relative_links_resolve(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_links_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [get_relative_path(page) for page in PAGES[1:] if f"]({get_relative_path(page)})" not in readme] == []
