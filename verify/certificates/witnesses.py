"""A refutation in the checker's language: the statement in Python's syntax, and the witness in rationals."""

import ast
import keyword
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb

from verify import checker
from verify.algebra.precision import working_precision
from verify.certificates.files import distance_certificate, game_table, rule_table, texts
from verify.claims.statement import ENTROPY, POINTWISE, SCALAR, Statement
from verify.claims.vocabulary import ACTIONS, COLS
from verify.errors import InputError
from verify.evaluation.cases import Case, at_one_point, needs, read_case
from verify.evaluation.choice import choice
from verify.evaluation.exact import Exact
from verify.evaluation.judging import PRECISIONS, Judgement
from verify.games.game import BIMATRIX, Game
from verify.language.tree import COMPARISONS, Expr, Index
from verify.methods.bounds.problem import Problem, players

_RESERVED = "n m t eps delta lam rows cols actions exp log sqrt sum min max all any centre half_width"
#: h and radius of one uniform box, in round 0.
_OF_A_BOX = {
    "h": "{size} * log(2 * half_width)",
    "radius": "max(max(p for p in centre), max(-p for p in centre)) + half_width",
}


class _Formulas:
    """Names that the checker does not compute itself go into `define`."""

    def __init__(self, statement: Statement) -> None:
        self.vocabulary = statement.vocabulary
        #: The reader has replaced the claim's own definitions by their bodies, which get their names back.
        self.own = {own.body: name for name, own in statement.own.items() if own.body.args and not own.body.free}
        self.define: dict[str, str] = {}
        self.names: dict[str | Index, str] = {}
        self.computed: set[str] = set()

    def name(self, original: str | Index) -> str:
        """An identifier of its own, as close to the original as Python allows."""
        if original not in self.names:
            word = original.name.partition("#")[0] if isinstance(original, Index) else original
            word = re.sub(r"[^A-Za-z0-9_]", "", word.replace("'", "_dp")) or "v"
            taken = [*_RESERVED.split(), *keyword.kwlist, *self.names.values()]
            while word in taken or re.fullmatch(checker.COMPUTED, word):
                word += "_"
            self.names[original] = word
        return self.names[original]

    def _index(self, index: Index, within: str = ACTIONS) -> str:
        """Among all actions the columns come after the rows."""
        text = index.name if index.fixed else self.name(index)
        return f"(n + {text})" if (index.domain, within) == (COLS, ACTIONS) else text

    def _quantity(self, name: str) -> str:
        quantity = self.vocabulary[name]
        if name in ("n", "m", "t", "eps", "delta", "lam") or re.fullmatch(checker.COMPUTED, name):
            self.computed.add(name)
            return name
        if name == "bounded":  # true of every density that a witness gives
            return "(0 == 0)"
        if name not in self.names and not name.startswith("."):
            if not quantity.definition and name not in _OF_A_BOX:
                raise InputError(f"the checker cannot compute {name}")
            slots = ", ".join(map(self.name, quantity.parameters))
            head = self.name(name) + f"[{slots}]" * bool(slots)
            self.define[head] = ""
            if quantity.definition:
                self.define[head] = self.text(quantity.definition.body)
            else:
                self.computed.add(name)
                self.define[head] = _OF_A_BOX[name].format(size=self._quantity("size"))
        return self.name(name)

    def text(self, expr: Expr) -> str:
        if expr not in self.own:
            return self._written(expr)
        name = self.name("." + self.own[expr])
        if name not in self.define:
            self.define[name] = self._written(expr)
        return name

    def _written(self, expr: Expr) -> str:
        if expr.op == "num":
            return f"({expr.value})"
        if expr.op == "name":
            slots = zip(expr.indices, self.vocabulary[expr.name].parameters, strict=True)
            at = ", ".join(self._index(index, slot.domain) for index, slot in slots)
            return self._quantity(expr.name) + f"[{at}]" * bool(at)
        if expr.op in ("same", "before"):
            within = ACTIONS if len({index.domain for index in expr.indices}) > 1 else expr.indices[0].domain
            return "({1} {0} {2})".format(
                "==" if expr.op == "same" else "<", *(self._index(i, within) for i in expr.indices)
            )
        args = list(map(self.text, expr.args))
        if expr.is_bind(*checker.FOLDS):
            loops = (f"for {self.name(index)} in {index.domain}" for index in expr.indices)
            return f"{expr.name}({' '.join([args[0], *loops, *(f'if {test}' for test in args[1:])])})"
        match expr.name or expr.op:
            case op if op in (*COMPARISONS, *"+-*/"):
                return f"({args[0]} {op} {args[1]})"
            case "and" | "or":
                empty = "(0 == 0)" if expr.op == "and" else "(0 == 1)"
                return reduce(lambda later, first: f"({first} {expr.op} {later})", args[::-1] or [empty])
            case "implies":
                return f"((not {args[0]}) or {args[1]})"
            case "not" | "neg":
                return f"({'not ' if expr.op == 'not' else '-'}{args[0]})"
            case "^":
                return _power(args[0], expr.args[1].value)
            case "abs":
                return f"max({args[0]}, -{args[0]})"
            case "indicator" | "first":  # the round of a certificate is 0
                return args[0]
            case "exp" | "log" | "min" | "max":
                return f"{expr.name}({', '.join(args)})"
        raise InputError(f"the checker cannot evaluate {expr.name}(...)")


def _power(base: str, exponent: Fraction) -> str:
    if exponent.denominator > 2:
        return f"exp({exponent} * log({base}))"
    root, power = f"sqrt({base})" if exponent.denominator == 2 else base, abs(exponent.numerator)
    text = root if power == 1 else f"({root} ** {power})"
    return text if exponent >= 0 else f"(1 / {text})"


def _tidy(text: str) -> str:
    """Without the brackets that change nothing."""
    return ast.unparse(ast.parse(text, mode="eval"))


def _strategies(case: Case, box: int) -> list[list[Fraction]]:
    """Rational strategies beside those at the centre of a box."""
    centre, found = case.leaves["centre"][:, box], []
    for own in players(_game(case).shape):
        with working_precision(PRECISIONS[0]):
            (chosen,) = choice(case.statement.vocabulary, Exact(), centre[:, own.start : own.stop])
            if not all(arb(entry).is_finite() for entry in chosen):
                raise InputError("the density lies where a probability is 0")
            x = [Fraction(arb(entry).mid().str(20, radius=False)) for entry in chosen]
        x[x.index(max(x))] += 1 - sum(x)
        found.append(x)
    return found


def _points(case: Case, computed: set[str]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The points of a certificate, and the values that describe a box."""
    witness, boxes = case.witness, case.witness.get("density", ())
    if "start" in witness:
        raise InputError("the witness lies on an orbit, which the checker does not follow")
    if computed & _OF_A_BOX.keys():
        if len(boxes) > 1 or computed & {"dh", "mass"}:
            raise InputError("the checker takes h and radius only of one box, and not beside dh or mass")
        return [], {"centre": case.leaves["centre"][0, 0], "half_width": boxes[0]["half_width"]}
    if boxes:
        return [{"mass": box["weight"], "at": _strategies(case, k)} for k, box in enumerate(boxes)], {}
    at = [witness[name] for name in "xy" if name in witness]
    return [{"mass": Fraction(1), "at": at}] if at else [], {}


def _game(case: Case) -> Game:
    """Where the statement does not speak of the payoffs, any will do."""
    kind, A = case.statement.setting.kind, case.witness.get("A", [[0] * case.m] * case.n)
    return Game.bimatrix(A, case.witness.get("B", A)) if kind == BIMATRIX else Game.of_kind(kind, A)


def witness_certificate(statement: Statement, judgement: Judgement) -> dict[str, Any]:
    """A certificate that the checker has accepted. An InputError says why there is none."""
    if statement.kind not in (SCALAR, POINTWISE, ENTROPY):
        raise InputError(f"the checker evaluates one step at one step size, and this is a {statement.kind} claim")
    if statement.claim.experiment:
        raise InputError("the checker does not run experiments")
    assert judgement.conclusion
    # The checker knows round 0 alone, where a density that refutes a later round often fails too.
    case = read_case(statement, {**judgement.witness, **({"t": 0} if "density" in judgement.witness else {})})
    statement, formulas = case.statement, _Formulas(case.statement)
    assume = [_tidy(formulas.text(sentence.formula)) for sentence in statement.hypotheses]
    claim = _tidy(formulas.text(at_one_point(judgement.conclusion.formula)))
    values: Mapping[str, Any] = {
        formulas.names.get(name, name): case.witness[key] if name != "t" else str(case.t)
        for key, name in needs(statement).keys.items()
        if name in formulas.names or name in ("eps", "delta", "lam", *formulas.computed & {"t"})
    }
    table: dict[str, Any] = {"game": None, "rule": None, "values": values, "points": [], "distance": None}
    if statement.rule:
        game, (points, box) = _game(case), _points(case, formulas.computed)
        rule = rule_table(Problem.of(game, statement.rule, Fraction(1, 2 * max(game.shape))))
        distance = distance_certificate(game)["distance"] if "c" in formulas.computed else None
        table = {
            "game": game_table(game),
            "rule": rule,
            "values": {**values, **box},
            "points": points,
            "distance": distance,
        }
    else:
        table["values"] = {**{size: str(getattr(case, size)) for size in needs(statement).sizes}, **values}
    define = {head: _tidy(body) for head, body in formulas.define.items()}
    certificate = texts(
        {"format": checker.FORMAT, "kind": "witness", "claim": claim, "assume": assume, "define": define, **table}
    )
    try:
        checker.check(certificate)
    except (checker.Invalid, checker.Refused) as fault:
        raise InputError(f"the checker, which takes fewer forms than the judge, does not confirm it: {fault}") from None
    return certificate
