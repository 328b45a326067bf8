"""What MkDocs adds to docs/: the README as the first page, the files that pages link to, references and MathML."""

import re
from pathlib import Path
from typing import Any

import reference
from latex2mathml.converter import convert
from mkdocs.structure.files import File, Files, InclusionLevel

ROOT = Path(__file__).parents[1]
LINKED = ("CHANGELOG.md", "LICENSE", "CITATION.cff", "reports/verdicts.md", "reports/errata.md", "notebooks/*.*")
#: A formula as GitHub reads it: displayed between double dollars or in a fence, or in a line as $`...`$.
FORMULA = re.compile(r"^(\$\$|```math)(?P<block>.+?)(\$\$|```)$|\$`(?P<inline>[^`]+)`\$", re.MULTILINE | re.DOTALL)


def on_files(files: Files, config: Any) -> Files:
    sources = {"index.md": ROOT / "README.md"}
    for pattern in LINKED:
        sources |= {path.relative_to(ROOT).as_posix(): path for path in ROOT.glob(pattern) if path.is_file()}
    for name, path in sources.items():
        files.append(File.generated(config, name, abs_src_path=str(path), inclusion=InclusionLevel.INCLUDED))
    return files


def _mathml(formula: re.Match[str]) -> str:
    display = "block" if formula["block"] else "inline"
    markup = convert(formula[display], display=display)
    if display == "inline":  # at the start of a line, Markdown would take a bare <math> for a block
        markup = f"<span>{markup}</span>"
    return re.sub(r"[_*|\[\]\\]", lambda sign: f"&#{ord(sign[0])};", markup)  # which Markdown would read


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    if page.file.name in reference.PARTS:
        markdown = re.sub(r"<!-- In the repository -->.*", "", markdown, flags=re.DOTALL)
        markdown += reference.generated(page.file.name)
    # The repository's root and docs/ are one folder in the site.
    markdown = re.sub(r"\]\((\.\./|docs/)", "](", markdown).replace("](README.md", "](index.md")
    return FORMULA.sub(_mathml, markdown)
