"""What the tests of reports share: reading a page, and the programs that some of them need."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest


def program(name):
    """Its path. Without it the test is skipped, or in CI fails."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data * (self.lasttag != "style")

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]

    def count(self, tag):
        return sum(name == tag for name, _ in self.tags)


def typeset(source):
    """The log of one run of pdflatex, which must succeed with nothing running off the page."""
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", source.name]
    run = subprocess.run(command, cwd=source.parent, capture_output=True, timeout=300, check=False)
    log = source.with_suffix(".log").read_text(errors="replace")
    assert run.returncode == 0, log[-2000:]
    for fault in ("Overfull", "Missing character", "has been referenced but does not exist", "same identifier"):
        assert fault not in log.replace("\n", ""), log[max(log.find(fault[:8]) - 200, 0) :][:1000]
    return log
