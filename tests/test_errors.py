"""Bad input gets one line, in the terms of the caller."""

import ast
import re
import traceback
from pathlib import Path

import pytest
from typer.testing import CliRunner

import verify
from verify.cli import app

PACKAGE = Path(verify.__file__).parent
#: Programs with flags of their own, and the pages of a report, which print commands to run.
MAY_NAME_FLAGS = ("cli/", "testing/", "checker.py", "errors.py", "reporting/claim_pages.py")


def texts(path):
    """The strings of a module, but for its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]


def test_no_message_spells_a_flag_itself():
    found = []
    for path in PACKAGE.rglob("*.py"):
        if not path.relative_to(PACKAGE).as_posix().startswith(MAY_NAME_FLAGS):
            found += [(path.name, text) for text in texts(path) if re.search(r"(?<![\w-])--[a-z]", text)]
    assert found == [], "write option(keyword), from verify.errors"


def test_a_command_names_a_flag_and_python_a_keyword():
    with pytest.raises(verify.InputError, match="add --as one-population, zero-sum or coordination"):
        CliRunner().invoke(app, ["game", "[[1,0],[0,1]]"], catch_exceptions=False)
    with pytest.raises(verify.InputError, match='add kind="one-population", "zero-sum" or "coordination"'):
        verify.game([[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: verify.check({"variables": "a", "claim": "a^2 => 0"}), "did you mean '>='"),
        (lambda: verify.check({"variables": "a", "claim": "0 =< a^2"}), "did you mean '<='"),
        (lambda: verify.theorem("no such thing"), "`verify.list()` shows"),
        (lambda: verify.theorem("4.7", dleta=1), "verify.theorem has no option 'dleta'"),
        (lambda: verify.bound("figure-2", delta="1/10"), 'such as eps="1/100"'),
        (lambda: verify.simulate("figure-2", "discounted-mwu", square=1), 'parameters={"alpha": "VALUE"}'),
    ],
)
def test_python_shows_no_frame_of_the_work_and_ipython_one_line(call, advice):
    with pytest.raises(verify.InputError, match=re.escape(advice)) as caught:
        call()
    printed = "".join(traceback.format_exception(caught.value))
    assert set(re.findall(r'File "(.*?)"', printed)) <= {__file__, verify.__file__}
    assert caught.value._render_traceback_() == [f"InputError: {caught.value}"]
