"""Rules with words changed at random, and all that reads one. Only InputError may come out."""

import contextlib
import re

import verify
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.dynamics.model import PROPERTIES
from verify.dynamics.rules import rule_from

_WORD = re.compile(r"\w+|[<>=!]=|\S")
TABLES = [rule.table for rule in verify.rules()]
OPERANDS = [
    *("0", "-1", "1/2", "1e100", "t", "n", "m", "size", "eps", "alpha", "a", "p[a]", "z[a]", "drift[a]", "old[a]"),
    *("(-1)^t", "2^u[a]", "0^t", "sqrt(z[a])", "log(z[a], 2)", "abs(u[a])", "max(p[b] for b in actions if b != a)"),
    *("sum(U[a,b] * (a == b) for b in actions)", "sum(x[j] for j in rows for i in rows if i < j)", "(u[a] > 0)"),
    *("exp(1e100 * log(2))", "10^(size^64)", "sum(B[j,k] * y[k] for j in rows for k in cols)"),
]
WORDS = [*OPERANDS, *"+-*/^()[],=<", "==", "for", "in", "if", "and", "not", "rows", "actions", "rate", "sum", "min"]
_OPERAND = re.compile(r"\b(?:\w+\[\w\]|eps|\d+|alpha)")


def garbled(choose):
    """`choose` picks one entry of a list. Most changes keep the syntax, so that they reach past the parser."""
    table = dict(choose(TABLES))
    for _ in range(choose([1, 1, 2, 3])):
        key = choose([key for key in table if key != "repeats_start"])
        lines = [table[key]] if isinstance(table[key], str) else list(table[key])
        number = choose(range(len(lines)))
        line = lines[number]
        operands = list(_OPERAND.finditer(line, line.find("=") + 1))
        if operands and choose([True, True, True, False]):
            place = choose(operands)
            new = f"({place[0]} {choose('+-*/^')} {choose(OPERANDS)})"
        else:
            place, new = choose(list(_WORD.finditer(line))), choose(WORDS)
        lines[number] = f"{line[: place.start()]} {new} {line[place.end() :]}"
        table[key] = lines[0] if key == "regulariser" else lines
    return table


def use(table):
    """Whether the rule was read."""
    try:
        rule = rule_from(table)
    except verify.InputError as error:
        assert "\n" not in str(error)
        return False
    for name in PROPERTIES:
        getattr(rule, name)
    with contextlib.suppress(verify.InputError):
        statements(from_table({"game": "zero-sum", "rule": table, "claim": "sum(z[a] * u[a] for a in actions) > 0"}))
    if rule.is_ftrl:  # its loop would be compiled
        return True
    values = {name: "1/2" for name, _ in rule.parameters}
    with contextlib.suppress(verify.InputError):
        verify.simulate("matching-pennies", rule, "1/100", 2, "1,0;0,1/2", parameters=values)
    with contextlib.suppress(verify.InputError):
        str(verify.expand(size=2, rule=rule, order=1))
    return True
