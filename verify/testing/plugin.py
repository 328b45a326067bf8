"""Claim files as pytest tests. pytest loads this in every run, so the engine is imported only for a claim file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

LEAST_VERDICTS = ("tested", "certified", "proved")
#: No pattern makes these claim files.
CONFIGURATION = ("pyproject.toml", "pytest.toml", ".pytest.toml")


def pytest_addoption(parser: pytest.Parser) -> None:
    about = f"the least verdict that a claim file must reach: {', '.join(LEAST_VERDICTS)}"
    parser.getgroup("gameproof").addoption("--claims-require", choices=LEAST_VERDICTS, metavar="VERDICT", help=about)
    parser.addini("claims_require", about, default=LEAST_VERDICTS[0])
    parser.addini("claim_files", "patterns of the claim files to collect", type="args", default=["*.claim.toml"])


def pytest_configure(config: pytest.Config) -> None:
    if config.getini("claims_require") not in LEAST_VERDICTS:
        raise pytest.UsageError(f"claims_require must be one of {', '.join(LEAST_VERDICTS)}")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    """A file that matches a pattern, or that was named on the command line."""
    if file_path.suffix != ".toml" or file_path.name in CONFIGURATION:
        return None
    matches = any(map(file_path.match, parent.config.getini("claim_files")))
    wanted = matches or parent.session.isinitpath(file_path)
    return ClaimCollector.from_parent(parent, path=file_path) if wanted else None


class ClaimCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ClaimTest.from_parent(self, name=self.path.stem.removesuffix(".claim"))


class ClaimTest(pytest.Item):
    def runtest(self) -> None:
        from verify.claims.files import read_claim
        from verify.commands.theorem import ask

        require = self.config.getoption("claims_require") or self.config.getini("claims_require")
        outcome = ask(read_claim(self.path), require=require)
        self.user_properties.append(("verdict", outcome.verdict))
        if not outcome.is_as_expected:
            expected = outcome.expected or "it to hold"
            pytest.fail(f"the claim is {outcome.verdict}; expected {expected}\n{outcome}", pytrace=False)
        if outcome.holds and outcome.exit_status:
            pytest.fail(f"the claim is {outcome.verdict}; {require} is required\n{outcome}", pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from verify.errors import InputError

        return str(excinfo.value) if excinfo.errisinstance(InputError) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
