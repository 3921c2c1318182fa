"""The README and docs/, and the examples in them. CMake sets ALLOT_BUILD."""
import os
import pathlib
import re

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ["ALLOT_BUILD"])
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]


def blocks(language):
    found = [(page, text) for page in PAGES
             for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)]
    assert found, f"the manual has no {language} block"
    return found
