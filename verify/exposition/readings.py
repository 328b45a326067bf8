"""The formula by which a reader is told what a built-in name means.

It is the name's own definition, with the names written out that say nothing in this setting. The forms below are for
the names that have no definition, and for those whose definition is written for the kernel. They are templates: see
`typesetting.template`.
"""

import re

import sympy

from verify.claims.claim import Definition
from verify.claims.classes.bimatrix import Bimatrix
from verify.claims.statement import Statement
from verify.claims.vocabulary import BEFORE
from verify.dynamics import derivation
from verify.dynamics.ftrl import PLAIN
from verify.exposition.rewriting import applied, index_names, renamed, tidied
from verify.exposition.typesetting import quantity, template, typeset
from verify.language import tree
from verify.language.tree import Expr
from verify.results.blocks import Math

WITHOUT_OPTIMISM = "_plain"
_RESIDUAL = r"(`A[j,k]` - \mathsf{a}_j - \mathsf{b}_k)"
_DECOMPOSED = "`A[i,k] == sum(singular_value[j] * left_singular[i,j] * right_singular[k,j] for j in rows)`"
_ANY_SETTING = {
    "c": rf"= \min_{{\mathsf{{a}}, \mathsf{{b}}}} \left(\max_{{j,k}} {_RESIDUAL} - \min_{{j,k}} {_RESIDUAL}\right)",
    "c_row": r"\text{with}\ `abs(A[j,k] - c_row[j] - c_col[k]) <= c / 2`",
    "c_col": r"\text{with}\ `abs(A[j,k] - c_row[j] - c_col[k]) <= c / 2`",
    "c_dual": r"\text{with}\ `c == 2 * sum(c_dual[j,k] * A[j,k] for j in rows for k in cols)"
    r" and sum(abs(c_dual[j,k]) for j in rows for k in cols) <= 1`",
    "singular_value": rf"\text{{with}}\ {_DECOMPOSED}",
    "left_singular": rf"\text{{orthonormal, with}}\ {_DECOMPOSED}",
    "right_singular": rf"\text{{orthonormal or 0, with}}\ {_DECOMPOSED}",
    "A_plus": r"\text{with}\ `A * A_plus * A == A and A_plus * A * A_plus == A_plus`\ \text{and symmetric}\ "
    r"`A * A_plus`, `A_plus * A`",
    "h": r"= -\int \mathsf{g}(`p`)\, \log\, \mathsf{g}(`p`) \, \mathrm{d}`p`",
    "radius": r"= \sup \max_a `abs(p[a])`",
    "det": r"= \det [`J[a,b]`]_{a,b}",
    "det_plain": r"= \det [`J_plain[a,b]`]_{a,b}",
    "J_plain": "= `(a == b) + eps * R[a,b]`",
}
_TWO_PLAYERS = {
    "u": r"= `sum(A[a,k] * y[k] for k in cols)`\ \text{for a row}\ \text{and}\ "
    r"`sum(B[j,a] * x[j] for j in rows)`\ \text{for a column}",
    "U": r"= `A[a,b]`\ \text{for a row against a column,}\ \text{and}\ `B[b,a]`\ \text{for a column against a row,}\ "
    r"\text{and}\ 0\ \text{within a player}",
    "mates": "",
}


def _choice(statement: Statement, name: str) -> str:
    """The strategies, from the cumulative payoffs."""
    setting = statement.setting
    if not setting.game_class.has_rows:
        letter, softmax = "a", "sum(mates[a,b] * exp(p[b]) for b in actions)"
    else:
        letter, other, own = ("j", "i", "rows") if name == "x" else ("k", "l", "cols")
        softmax = f"sum(exp(p[{other}]) for {other} in {own})"
    if setting.rule.is_softmax:
        return f"= `exp(p[{letter}]) / {softmax}`"
    objective = rf"\sum_{letter} (`p[{letter}]`\, `{name}[{letter}]` - `reg({name}[{letter}])`)"
    return rf"\text{{maximises}}\ {objective}\ \text{{over the mixed strategies of its player}}"


def _coefficient(statement: Statement, order: int, tag: str) -> str:
    update = PLAIN if tag else statement.setting.rule.ftrl_update
    if update is None or order not in (1, 2):
        return rf"= \frac{{1}}{{{order}!}} \frac{{\partial^{{{order}}} `det{tag}`}}{{\partial `eps`^{{{order}}}}}" + (
            r"\ \text{at}\ `eps` = 0"
        )
    traces = {
        derivation.trace_R: r"\operatorname{tr}(`R`)",
        derivation.trace_R2: r"\operatorname{tr}(`R^2`)",
        derivation.K: "`sum(diff(R[a,a], p[b]) * u[b] for a in actions for b in actions)`",
    }
    latex = sympy.latex(derivation.trace_form(update.settled)[order], symbol_names=traces, order="rev-lex")
    return f"= {latex}" + (r"\ \text{from the second update on}" if update.has_memory else "")


def _special(statement: Statement, name: str) -> str | None:
    setting = statement.setting
    if name in setting.game_class.strategy_keys and setting.rule.is_on_simplex:
        return _choice(statement, name)
    if match := re.fullmatch(rf"d([0-9]+)({WITHOUT_OPTIMISM})?", name):
        return _coefficient(statement, int(match[1]), match[2] or "")
    if name == "J" and setting.rule.has_memory:
        by_start = r"\frac{\partial `%s`}{\partial `first(p)`}"
        return rf"\text{{with}}\ {by_start % 'next(p)'} = `J`\, {by_start % 'p'}"
    if name == "J":
        return r"= \frac{\partial\, `next(p[a])`}{\partial `p[b]`}"
    if name == "X":
        return "= `J[a,b] - (a == b)`"
    if name == "move" and not setting.rule.ftrl_update:
        return "= `next(p[a]) - p[a]`"
    if name == "w" and setting.rule.is_on_simplex and not setting.rule.is_softmax:
        return r"= \frac{1}{\mathrm{reg}''(`z[a]`)}"
    if name in ("W", "v") and not setting.rule.is_softmax:
        return {"W": "= `sum(mates[a,b] * w[b] for b in actions)`", "v": "= `w[a] / W[a]`"}[name]
    if isinstance(setting.game_class, Bimatrix) and name in _TWO_PLAYERS:
        return _TWO_PLAYERS[name]
    return _ANY_SETTING.get(name)


def _definition(statement: Statement, name: str) -> Definition | None:
    known = quantity(statement, name)
    if known is None or name.endswith(("'", BEFORE)):
        return None
    body = known.entry.written_definition
    return Definition(known.entry.written_head, body) if body else None


def _by_player(body: Expr) -> tuple[Expr, Expr] | None:
    """For what `GameClass.per_action` writes, the parts at a row and at a column."""
    if body.op != "+" or not all(side.is_bind("sum") and side.args[0].op == "*" for side in body.args):
        return None
    parts = []
    for side in body.args:
        (letter, *_), (selector, part) = index_names(side), side.args[0].args
        if selector != tree.node("==", tree.name("a"), tree.name(letter)):
            return None
        parts.append(renamed(part, {letter: "a"}))
    return parts[0], parts[1]


def _plain(statement: Statement, expr: Expr) -> Expr:
    """Without the names that stand for a constant or for another name here."""
    definition = _definition(statement, expr.name) if expr.op == "name" else None
    if definition is None:
        return expr.map(lambda part: _plain(statement, part))
    if expr.name in ("v", "W") and statement.setting.rule.is_softmax:
        return _plain(statement, tree.name("z", *expr.indices)) if expr.name == "v" else tree.ONE
    body = definition.body
    is_alias = body.op == "name" and (other := quantity(statement, body.name)) is not None and bool(other.entry.about)
    return _plain(statement, applied(definition, expr)) if is_alias or body.op == "num" else expr


def _is_public(statement: Statement, name: str) -> bool:
    known = quantity(statement, name)
    return known is None or bool(known.entry.about)


def whole_value(statement: Statement, name: str) -> Math | None:
    """The natural number to which the name's definition comes in this setting, if it does."""
    definition = _definition(statement, name)
    if definition is None or _special(statement, name) is not None:
        return None
    body = tidied(_plain(statement, definition.body))
    is_natural = body.op == "num" and body.value >= 0 and body.value.denominator == 1
    return typeset(statement, body, ()) if is_natural else None


def reading(statement: Statement, name: str) -> Math | None:
    """What follows the symbol, such as "= n + m". None where words must do."""
    special, definition = _special(statement, name), _definition(statement, name)
    if special is not None:
        return template(statement, special, lambda formula: tidied(_plain(statement, formula))) if special else None
    if definition is None or statement.vocabulary[name].entry.is_formula:
        return None
    if parts := _by_player(definition.body):
        row, column = (typeset(statement, part, ()) for part in parts)
        math = row + r"\ \text{for a row}\ \text{and}\ " + column + r"\ \text{for a column}"
    else:
        body = tidied(_plain(statement, definition.body))
        math = typeset(statement, body, ())
    is_technical = not all(_is_public(statement, inner) for inner in math.names)
    if is_technical and _is_public(statement, name):
        return None
    return Math("= ") + math
