import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from verify.cli import app


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Work in a copy of the files that the release stored."""
    folder = shutil.copytree(Path(__file__).parent / "stored", tmp_path / "stored")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def run():
    """Run `verify ARGUMENTS`, require an exit status, and return what was printed."""

    def run(arguments, status=0):
        result = CliRunner().invoke(app, shlex.split(arguments, comments=True), catch_exceptions=False)
        assert result.exit_code == status, f"verify {arguments}\n{result.output}"
        return result.stdout

    return run
