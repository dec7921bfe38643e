"""The manual's pages, and the code blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
FENCED = r"^ *```(\w*)\n(.*?)^ *```$"


@dataclass
class Block:
    language: str
    text: str
    heading: str
    lead: str  # the paragraph before it


def blocks(page):
    found, heading = [], ""
    parts = re.split(FENCED, page.read_text(), flags=re.M | re.S)
    assert not any("```" in between for between in parts[::3]), f"{page} has a stray fence"
    for before, language, text in zip(parts[::3], parts[1::3], parts[2::3]):
        heading = [heading, *headings(before)][-1]
        found.append(Block(language, text, heading, before.strip().rpartition("\n\n")[2]))
    return found


def prose(page):
    return re.sub(FENCED, "", page.read_text(), flags=re.M | re.S)


def headings(text):
    return re.findall(r"^#+ (.*)", text, re.M)


def first_cells(text):
    """What is in backquotes in the first column of every table."""
    cells = re.findall(r"^\| (.*?) \|", text, re.M)
    return [quoted for cell in cells for quoted in re.findall(r"`(.*?)`", cell)]


def pattern(quoted):
    """In what a page quotes, an ellipsis stands for any text."""
    return ".*".join(map(re.escape, quoted.split("…")))
