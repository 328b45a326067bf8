"""The generated parts of the manual, in Markdown, read from the code: `python tools/reference.py names` prints one."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import typer

import verify
from verify import exercises, testing
from verify.claims.catalogue import builtin_claim, paths, role_of
from verify.claims.claim import LEMMA, Claim
from verify.claims.classes import class_names
from verify.claims.files import from_table
from verify.claims.statement import Statement, statements
from verify.cli import app
from verify.exposition.readings import reading
from verify.exposition.typesetting import typeset
from verify.kernel.facts import facts

#: Heading -> the keys of a claim that has the names under it. A name is listed where it first occurs.
SETTINGS: dict[str, dict[str, Any]] = {
    "In every claim": {},
    "One population": {"game": "one-population"},
    "Two players": {"game": "bimatrix"},
    **{f"The class `{kind}`": {"game": kind} for kind in class_names() if kind != "normal-form"},
    "The class `normal-form`": {"game": "normal-form", "players": 3},
    "Along an orbit": {"game": "bimatrix", "claim": "next(x[1]) >= 0"},
    "With optimism": {"game": "bimatrix", "rule": "omwu"},
    "For a flow": {"game": "bimatrix", "rule": "replicator", "claim": "rate(x[1]) >= 0"},
    "For a rule that draws its actions": {"game": "bimatrix", "rule": "exponential-weights"},
}


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(" ".join(cell.split()) for cell in line) + " |" for line in lines)


def _plain(text: str) -> str:
    """Text that Markdown leaves as it is."""
    return "".join(f"&#{ord(letter)};" if letter in "<>*|[]" else letter for letter in text)


def _option(parameter: Any) -> list[str]:
    if parameter.param_type_name == "argument":
        spellings = [parameter.name.upper() + ("..." if parameter.nargs < 0 else "")]
    else:
        spellings = [*parameter.opts, *parameter.secondary_opts]
    has_default = parameter.default is not None and parameter.default is not False
    default = "Required" if parameter.required else f"`{parameter.default}`" if has_default else ""
    return [", ".join(f"`{spelling}`" for spelling in spellings), _plain(parameter.help or ""), default]


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(app).commands.items():
        yield f"## verify {name}"
        yield _plain(command.help)
        yield _table(["Option", "Meaning", "Default"], map(_option, command.params))


def _signature(name: str, function: Callable[..., Any]) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters if parameter.name != "self"]
    return f"```python\n{name}{inspect.Signature(bare)}\n```"


def _described(name: str, value: Any) -> Iterator[str]:
    callables = {name: value}
    yield f"## {name}"
    if inspect.isclass(value):
        yield inspect.getdoc(value) or ""
        members = {member: getattr(value, member) for member in vars(value) if not member.startswith("_")}
        callables = {f"{value.__name__}.{key}": member for key, member in members.items() if inspect.isroutine(member)}
    for title, function in callables.items():
        yield _signature(title, function)
        yield inspect.getdoc(function) or ""


def functions() -> Iterator[str]:
    for module, names in ((verify, dir(verify)), (testing, testing.__all__), (exercises, ["mark", "near"])):
        for name in sorted(names, key=str.lower):
            yield from _described(f"{module.__name__}.{name}", getattr(module, name))


def _name(statement: Statement, name: str) -> list[str]:
    entry = statement.vocabulary[name].entry
    if entry.is_formula:
        return [f"`{entry.head}`", f"True when {_plain(entry.about)}"]
    printed, formula = typeset(statement, entry.written_head, ()), reading(statement, name)
    latex = printed.latex + (rf"\ {formula.latex}" if formula else "")
    return [f"`{entry.head}`", f"$`{latex}`$<br>{_plain(entry.about)}"]


def names() -> Iterator[str]:
    listed: set[str] = set()
    for heading, keys in SETTINGS.items():
        (statement,) = statements(from_table({"claim": "1 > 0", **keys}))
        new = sorted(set(statement.vocabulary.public()) - listed, key=lambda name: (name.lower(), name))
        listed.update(new)
        if new:
            yield f"## {heading}"
            yield _table(["Name", "Its symbol in a report, and its meaning"], (_name(statement, name) for name in new))


def _stated(name: str, claim: Claim) -> str:
    return f"### {name}\n\n```text\n{verify.show(claim)}\n```"


def library() -> Iterator[str]:
    yield "## Textbook facts"
    for name, fact in facts().items():
        yield _stated(name, fact)
    yield "## Lemmas"
    for name in sorted(paths(), key=str.lower):
        if role_of(claim := builtin_claim(name)) == LEMMA:
            yield _stated(name, claim)


#: Each follows the page of its name in docs/.
PARTS = {part.__name__: part for part in (commands, functions, names, library)}


def generated(page: str) -> str:
    return "\n\n".join(PARTS[page]()) + "\n"


if __name__ == "__main__":
    print(generated(sys.argv[1]), end="")
