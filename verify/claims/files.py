"""Claim files: TOML to a Claim, and a Claim's statement back to TOML."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import tomli

from verify.algebra.exact import count, positive
from verify.claims.claim import FORMAT, ROLES, VERDICTS, Claim, Step
from verify.claims.classes import class_name, stated_players
from verify.dynamics.rule_files import is_file, read_table
from verify.errors import InputError, excerpt, suggestion
from verify.games.game import BIMATRIX
from verify.language import toml_files

MAX_BYTES = 200_000
MAX_DEPTH = 30
MAX_ITEMS = 200
MAX_SIZE = 1000

KeyReader = Callable[[Any, str], Any]

#: Keys of a claim that may name a definition whatever its value.
_DEFINABLE = {"source", "format", "id", "use", "match", "players", "role", "corrects", "refines"}


def _text(value: Any, key: str) -> str:
    if isinstance(value, bool | list | dict):
        raise InputError(f"{key} must be text in quotes, not {excerpt(value)}")
    return str(value).strip()


def _list(value: Any, key: str) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    if len(items) > MAX_ITEMS:
        raise InputError(f"{key} is limited to {MAX_ITEMS} entries")
    return items


def _texts(value: Any, key: str) -> tuple[str, ...]:
    return tuple(text for item in _list(value, key) if (text := " ".join(_text(item, key).split())))


def _table(value: Any, key: str) -> dict[str, Any]:
    if not isinstance(value, dict) or len(value) > MAX_ITEMS:
        raise InputError(f"{key} must be a table of at most {MAX_ITEMS} entries, not {excerpt(value)}")
    return value


def _as_key(written: str) -> str:
    return written.strip().lower().replace("-", "_")


def _could_be_a_key(name: str, value: Any) -> bool:
    """Whether the line would be a valid key of the claim, had it stood above the first table."""
    key = _as_key(name)
    if key not in _CLAIM_KEYS or key in _DEFINABLE:
        return False
    try:
        _CLAIM_KEYS[key](value, key)
    except InputError:
        return False
    return True


def _definitions(value: Any, key: str) -> dict[str, str]:
    for name, body in _table(value, key).items():
        if _could_be_a_key(name, body):
            raise InputError(f"'{name}' stands below [{key}], which makes it a definition; move it above that line")
    return {name: " ".join(_text(body, f"{key}.{name}").split()) for name, body in value.items()}


def _flag(value: Any, key: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {excerpt(value)}")
    return value


def _one_of(*choices: str) -> KeyReader:
    def read(value: Any, key: str) -> str:
        word = _text(value, key).lower()
        if word not in choices:
            hint = suggestion(word, choices) or f"; use {', '.join(choices)}"
            raise InputError(f"{key} cannot be {excerpt(word)}{hint}")
        return word

    return read


def _kinds(value: Any, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(class_name, _texts(value, key))))


def _sizes(value: Any, key: str) -> tuple[int, int]:
    if not isinstance(value, list) or len(value) != 2:
        raise InputError("sizes must give the least and the greatest size, such as [2, 4]")
    least = count(value[0], "the least size", 2, MAX_SIZE)
    return least, count(value[1], "the greatest size", least, MAX_SIZE)


def _bound(value: Any, key: str) -> Fraction | None:
    return None if str(value).strip().lower() == "none" else positive(value, 'payoff_bound (a number, or "none")')


def _format(value: Any, key: str) -> int:
    if count(value, key, 1) > FORMAT:
        raise InputError(f"this file has format {value}, and this version of gameproof reads up to {FORMAT}")
    return FORMAT


def _fields(table: Any, readers: Mapping[str, KeyReader], where: str) -> dict[str, Any]:
    """An unknown key is an error, since a misspelt `assume` would change the theorem."""
    found = {}
    for written, value in _table(table, where).items():
        key = _as_key(written)
        if key not in readers:
            hint = suggestion(key, readers) or f"; the keys are {', '.join(readers)}"
            if key in _CLAIM_KEYS:
                hint = "; a key of the claim must stand above the first table"
            raise InputError(f"{where} has the unknown key {excerpt(written)}{hint}")
        if key in found:
            raise InputError(f"{where} gives '{key}' twice")
        found[key] = readers[key](value, key)
    return found


def _step(table: Any, where: str) -> Step:
    parts = _fields(table, _STEP_KEYS, where)
    if len(parts.keys() & {"by", "fact", "lemma"}) > 1:
        raise InputError(f"{where} may have only one of by, fact and lemma")
    for kind in parts.keys() & {"fact", "lemma"}:
        parts |= {"by": kind, "use": parts.pop(kind)}
    if not parts.get("show") and "use" not in parts:
        raise InputError(f"{where} needs `show`, the formula that it establishes")
    return Step(**parts)


_STEP_KEYS: dict[str, KeyReader] = {
    **dict.fromkeys(("show", "fact", "lemma", "name", "note"), lambda value, key: " ".join(_text(value, key).split())),
    **dict.fromkeys(("using", "each"), _texts),
    "by": lambda value, key: _text(value, key).lower(),
    "where": _definitions,
    "game": _kinds,
}
_CLAIM_KEYS: dict[str, KeyReader] = {
    **dict.fromkeys(("title", "id", "source", "about", "precise", "column_payoffs"), _text),
    **dict.fromkeys(("assume", "context", "claim", "variables", "fields", "sequences", "use", "match"), _texts),
    **dict.fromkeys(("define", "let"), _definitions),
    **dict.fromkeys(("witness", "experiment"), _table),
    "game": _kinds,
    "rule": lambda value, key: value if isinstance(value, dict) else _text(value, key),
    "players": lambda value, key: count(value, key, 2, MAX_SIZE),
    "format": _format,
    "sizes": _sizes,
    "payoff_bound": _bound,
    "small_step": _flag,
    "expect": _one_of(*VERDICTS),
    "role": _one_of(*ROLES),
    **dict.fromkeys(("corrects", "refines"), _texts),
    "quote": lambda value, key: _fields(value, {"det": _text, "growth": _text, "where": _definitions}, key),
    "erratum": lambda value, key: _fields(value, dict.fromkeys(("fails", "depends", "survives"), _text), key),
    **dict.fromkeys(("needed", "example"), lambda value, key: tuple(_table(item, key) for item in _list(value, key))),
    "step": lambda value, key: tuple(_step(item, f"step {i}") for i, item in enumerate(_list(value, key), 1)),
}


def from_table(table: Mapping[str, Any], default_id: str = "claim", folder: Path = Path()) -> Claim:
    """The text of a rule is part of the statement, so its file is read now, from `folder`."""
    parts = _fields(dict(table), _CLAIM_KEYS, "the claim")
    if not parts.get("claim"):
        raise InputError("the key `claim`, which holds the conclusion, is missing or empty")
    if "players" in parts and not any(stated_players(name, parts["players"]) for name in parts.get("game", ())):
        raise InputError("`players` belongs to a class with a stated number of players, such as normal-form")
    if "column_payoffs" in parts and parts.get("game") != (BIMATRIX,):
        raise InputError(f'`column_payoffs` needs game = "{BIMATRIX}"')
    parts.pop("format", None)
    if is_file(parts.get("rule")):
        parts["rule_file"] = folder / os.path.expanduser(parts["rule"])
        parts["rule"] = read_table(parts["rule_file"])
    return Claim(**{"id": default_id, "title": default_id, "steps": parts.pop("step", ()), **parts})


def read_claim(path: str | os.PathLike[str], known: dict[str, Claim] | None = None) -> Claim:
    """With the files that it cites. Calls that share `known` read each file once."""
    return _with_cited(Path(path), {} if known is None else known, {})


def with_lemmas(claim: Claim) -> Claim:
    """For a claim that has no file, so that its paths start from the working directory."""
    return replace(claim, cited=_cited(claim, Path(), {}, {}))


def _with_cited(file: Path, known: dict[str, Claim], citing: dict[str, str]) -> Claim:
    """`citing` has the real paths and the names of the files that wait for this one."""
    if "\0" in str(file):
        raise InputError(f"cannot read {excerpt(file, 80)}: it is not a path")
    place = os.path.realpath(file)
    if place in citing:
        circle = [*list(citing.values())[list(citing).index(place) :], file.name]
        raise InputError(f"the proof is circular: {' uses '.join(circle)}")
    if len(citing) > MAX_DEPTH:
        raise InputError(f"lemmas may cite lemmas to a depth of {MAX_DEPTH}")
    if place not in known:
        claim = _read_alone(file)
        cited = _cited(claim, file.parent, known, {**citing, place: file.name})
        known[place] = replace(claim, file=file.absolute(), cited=cited)
    return known[place]


def _cited(claim: Claim, folder: Path, known: dict[str, Claim], citing: dict[str, str]) -> dict[str, Claim]:
    found = {}
    for name in filter(is_file, (*claim.use, *(step.use for step in claim.steps))):
        file = folder / os.path.expanduser(name)
        if not os.path.isfile(file):
            raise InputError(f"{claim.id} cites {excerpt(name, 80)}, and there is no file {excerpt(file, 120)}")
        found[name] = _with_cited(file, known, citing)
    return found


def holds_claim(file: Path) -> bool:
    """False for the TOML of something else, such as a rule. What cannot be read is left for `read_claim` to explain."""
    if not file.is_file():
        return False
    try:
        with file.open(encoding="utf-8-sig") as stream:
            keys = {key.strip().lower() for key in tomli.loads(stream.read(MAX_BYTES + 1))}
    except (OSError, ValueError, RecursionError):
        return True
    return "claim" in keys or (not keys & {"update", "flow"} and bool(keys & {"assume", "variables", "game", "step"}))


def natural_order(name: str) -> list[tuple[str, int]]:
    """4.9 comes before 4.10, and 4.7 before 4.7-sharp."""
    return [(word, int(digits or -1)) for word, digits in re.findall(r"(\D*)(\d*)", name)]


def _read_alone(file: Path) -> Claim:
    with toml_files.opened(file, "claim", MAX_BYTES) as table:
        return from_table(table, file.stem, file.parent)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(entry)}" for key, entry in value.items()) + " }"
    if isinstance(value, list | tuple):
        items = list(map(_toml, value))
        short = sum(map(len, items)) < 80
        return f"[{', '.join(items)}]" if short else "[\n" + "".join(f"    {item},\n" for item in items) + "]"
    if isinstance(value, Fraction) and value.denominator == 1:
        value = int(value)
    return json.dumps(value if isinstance(value, int) else str(value), ensure_ascii=False).replace("\x7f", r"\u007f")


def to_toml(claim: Claim) -> str:
    """The statement alone, which `read_claim` reads back as the same statement."""
    entries: dict[str, Any] = {"format": FORMAT, "title": claim.title}
    if claim.game:
        entries |= {"game": claim.game[0] if len(claim.game) == 1 else claim.game, "rule": claim.rule}
        entries["payoff_bound"] = claim.payoff_bound or "none"
    for key in ("players", "column_payoffs", "sizes", "variables", "fields", "sequences", "small_step", "experiment"):
        entries[key] = getattr(claim, key)
    entries["assume"] = (*claim.assume, *(text for text in claim.context if not claim.restates_payoff_bound(text)))
    entries["claim"] = claim.claim[0] if len(claim.claim) == 1 else claim.claim
    lines = [f"{key} = {_toml(value)}" for key, value in entries.items() if value]
    if claim.define:
        lines += ["", "[define]"]
        lines += [
            f"{name if name.isidentifier() else _toml(name)} = {_toml(body)}" for name, body in claim.define.items()
        ]
    return "\n".join(lines) + "\n"


def to_toml_with_proof(claim: Claim) -> str:
    keys = ("source", "role", "corrects", "refines", "about", "precise", "match", "example")
    described = {key: getattr(claim, key) for key in keys}
    lines = [f"{key} = {_toml(value)}" for key, value in described.items() if value]
    lines.append(to_toml(claim))
    if claim.let:
        lines += ["[let]", *(f"{_toml(head)} = {_toml(body)}" for head, body in claim.let.items()), ""]
    for step in claim.steps:
        entries = {"name": step.name, step.by if step.use else "by": step.use or step.by, "show": step.show}
        entries |= {key: getattr(step, key) for key in ("where", "each", "game", "note")}
        lines += ["[[step]]", *(f"{key} = {_toml(value)}" for key, value in entries.items() if value)]
        lines += [""] if step.using is None else [f"using = {_toml(step.using)}", ""]
    return "\n".join(lines)
