"""The manual's links lead somewhere, and the README leads to every page."""

import re
from collections import Counter

from support import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them: a heading that repeats gets a number."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def links_of(page):
    for link in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, *link) for page in PAGES for link in links_of(page)]
    assert any(anchor for _, _, anchor in links)
    assert [
        f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
        for page, path, anchor in links
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {path for path, _ in links_of(README)} == set()


def test_the_source_names_only_pages_that_exist():
    named = {
        name
        for folder in ("include", "examples", "cmake", "tests")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".hpp", ".cpp", ".py", ".sh", ".cmake")
        for name in re.findall(r"\bdocs/[a-z/-]+\.md", path.read_text())
    }
    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()
