"""`verify rules`: the built-in rules, and the file of one to copy."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from verify.dynamics.rule_files import read_table
from verify.dynamics.rules import built_in
from verify.errors import InputError, command_name, excerpt, suggestion
from verify.results import Result, Results, Summary


@dataclass(frozen=True)
class RuleFile(Result):
    name: str
    about: str
    parameters: tuple[str, ...]
    #: The keys of the file, which `rule=` takes as they are.
    table: dict[str, Any]
    toml: str

    def summary(self) -> Summary:
        return Summary(self.name, [("file", self.toml.strip())])

    def __str__(self) -> str:
        return self.toml.strip()


class RuleList(Results[RuleFile]):
    def summary(self) -> Summary:
        rows = [(rule.name, rule.about.partition(". ")[0].removesuffix(".")) for rule in self]
        return Summary(f"{len(self)} rules", rows, (f"With a name, {command_name('rules')} prints one to copy.",))


def rules(name: str | None = None) -> RuleList | RuleFile:
    """The built-in rules, or the one of this name."""
    if name is None:
        return RuleList(tuple(map(_read, built_in().values())))
    spelt = str(name).strip().lower().replace("_", "-")
    if spelt not in built_in():
        hint = suggestion(spelt, built_in()) or f"; {command_name('rules')} lists them"
        raise InputError(f"no built-in rule is called {excerpt(name)}{hint}")
    return _read(built_in()[spelt])


def _read(path: Path) -> RuleFile:
    text, table = path.read_text(encoding="utf-8"), read_table(path)
    comments = takewhile(lambda line: line.startswith("#"), text.splitlines())
    about = " ".join(line.removeprefix("#").strip() for line in comments)
    return RuleFile(path.stem, about, tuple(table.get("parameters", ())), table, text)
