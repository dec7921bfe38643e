"""The manual says what the source has, and its links lead somewhere.

unit/test_settings.c checks the page of settings, and command/test_conventions.py that of the
command, since they can ask the product for its tables.
"""

import re

import pytest

from pages import DOCS, README, ROOT, first_cells, headings, pattern, prose

PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("tests/*/*.md")])
SOURCE_DIRECTORIES = "adapters client comm common config server store tools".split()


def code(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)


def calls(page):
    """Each with its arguments, as the page's tables list them."""
    return {cell for cell in first_cells(prose(page)) if re.fullmatch(r"cairn_\w+\(.*\)", cell)}


def name_of(call):
    return call.partition("(")[0]


def test_the_c_reference_has_each_function_as_it_is_declared():
    declared = re.findall(r"\bcairn_\w+\([^)]*\)", code(ROOT / "client/cairn.h"))
    assert declared and calls(DOCS / "c.md") == {" ".join(call.split()) for call in declared}


def test_the_c_reference_has_each_constant():
    constants = set(re.findall(r"^  (CAIRN_\w+)", code(ROOT / "common/cairn_types.h"), re.M))
    assert constants and constants <= set(re.findall(r"`(\w+)`", prose(DOCS / "c.md")))


def test_the_fortran_reference_has_each_public_procedure():
    module = (ROOT / "client/fortran/cairn.F90").read_text()
    public = set(re.findall(r"cairn_\w+", module[module.index("public ::") :]))
    base = (ROOT / "client/fortran/cairn_base.F90").read_text()
    types = re.findall(r"^ *type\b[^:\n]*:: (\w+)$", base, re.M)
    assert set(map(name_of, calls(DOCS / "fortran.md"))) == public - set(types)


def strings_of_the_source():
    """Neighbouring literals are joined, as C and CMake's message() join them."""
    literal = r'"(?:[^"\\\n]|\\.)*"'
    paths = [*ROOT.glob("cmake/*.cmake")]
    for directory in SOURCE_DIRECTORIES:
        paths += (ROOT / directory).rglob("*.[ch]")
    for path in paths:
        text = code(path) if path.suffix != ".cmake" else path.read_text()
        for run in re.findall(rf"'\\?.'|((?:{literal}\s*(?:PRI\w+\s*)?)+)", text):
            yield "".join(part[1:-1] for part in re.findall(literal, run)).replace('\\"', '"')


def test_each_message_in_troubleshooting_is_in_the_source():
    source = "\n".join(strings_of_the_source())
    messages = first_cells(prose(DOCS / "troubleshooting.md"))
    assert messages
    assert [message for message in messages if not re.search(pattern(message), source)] == []


def links(page):
    """Each as a path and an anchor."""
    for target in re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not target.startswith("https://"):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them."""
    return [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings(prose(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in links(page):
        assert path.exists() and path.is_relative_to(ROOT), path
        assert not anchor or anchor in anchors(path), f"{path} has no #{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(DOCS.glob("*.md")) <= {path for path, _ in links(README)}


def test_every_path_of_the_project_that_a_page_names_exists():
    directories = "|".join([*SOURCE_DIRECTORIES, "cmake", "examples", "tests"])
    path = rf"`((?:{directories})/[\w./*-]+)[` ]"
    named = {name for page in PAGES for name in re.findall(path, prose(page))}
    assert named and [name for name in named if not any(ROOT.glob(name.rstrip("/")))] == []
