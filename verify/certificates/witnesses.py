"""The certificate of a refutation: the statement in the checker's language, and the witness in rationals."""

from fractions import Fraction
from typing import Any

from flint import arb

from verify import checker
from verify.algebra.precision import working_precision
from verify.certificates.files import distance_certificate, texts
from verify.certificates.formulas import FormulaWriter
from verify.certificates.orbit_cases import game_of, orbit_fields
from verify.certificates.orbit_formulas import OrbitFormulas
from verify.claims.statement import LONG_RUN, Statement
from verify.errors import InputError
from verify.evaluation.cases import Case, Witness, at_one_point, needs, read_case
from verify.evaluation.choice import choice
from verify.evaluation.exact import Exact
from verify.evaluation.judging import PRECISIONS, Judgement
from verify.evaluation.solved import solved_variables
from verify.games.game import ONE_POPULATION, Game
from verify.games.saving import game_table
from verify.methods.bounds.problem import FtrlProblem, players, rule_table

#: Of a probability at the centre of a box.
DIGITS = 20


def _is_one_step(statement: Statement, witness: Witness) -> bool:
    """Whether the kind `witness` serves: it knows numbers, densities, and a point under a rule that `bound` takes."""
    if not statement.rule or "density" in witness:
        return True
    if "start" in witness or not statement.setting.game_class.has_rows:
        return False
    try:
        FtrlProblem.of(Game.of_kind(ONE_POPULATION, [[0, 0], [0, 0]]), statement.rule, Fraction(1, 4))
    except InputError:
        return False
    return True


def _refuse_unknown_forms(statement: Statement, witness: Witness) -> None:
    if statement.claim.experiment:
        raise InputError("the checker does not run experiments")
    if statement.claim.small_step:
        raise InputError("the checker evaluates one step size, and this is a small-step claim")
    if needs(statement).sequences or witness.keys() & set(needs(statement).optional):
        raise InputError("the checker evaluates one point, one round and a bounded density, and the witness has more")
    if statement.kind == LONG_RUN and "start" not in witness:
        raise InputError("the checker knows the long run of one orbit alone, and the witness has no start")
    if "density" in witness and not statement.setting.game_class.has_rows:
        raise InputError("the checker knows a density for one population or two players")


def witness_certificate(statement: Statement, judgement: Judgement) -> dict[str, Any]:
    """A certificate that the checker has accepted. An InputError says why there is none."""
    _refuse_unknown_forms(statement, judgement.witness)
    if judgement.cycle:
        raise InputError("the checker takes a rational start, and this one is known only by an enclosure")
    if judgement.limit_cycle:
        raise InputError("the checker knows an orbit that repeats exactly, and this one only tends to a cycle")
    assert judgement.conclusion
    witness = dict(judgement.witness)
    if "density" in witness:
        witness["t"] = 0  # the checker knows round 0 alone, where a density that refutes a later round often fails too
    case = read_case(statement, witness)
    if solved_variables(statement).keys() - case.leaves.keys():
        raise InputError("the checker takes rational values, and a hypothesis makes a variable irrational")

    on_orbit = not _is_one_step(case.statement, case.witness)
    formulas = OrbitFormulas(case.statement) if on_orbit else FormulaWriter(case.statement)
    assume = [formulas.write(hypothesis.formula) for hypothesis in case.statement.hypotheses]
    for name in filter(lambda name: name in case.leaves, case.statement.vocabulary.drawn()):
        assume += map(formulas.write, case.statement.vocabulary[name].laws)
    claim = formulas.write(at_one_point(judgement.conclusion.formula))
    if isinstance(formulas, OrbitFormulas):
        setting = orbit_fields(case, formulas)
        setting["values"] = {"eps": "1"} | _values(case, formulas) | {"t": str(case.t)}  # without a step, any will do
    else:
        setting = _in_game(case, formulas) if case.statement.rule else _without_game(case, formulas)
    statement_fields = {"claim": claim, "assume": assume, "define": formulas.define}
    certificate = texts(
        {"format": checker.FORMAT, "kind": "orbit" if on_orbit else "witness", **statement_fields, **setting}
    )
    try:
        checker.check(certificate)
    except (checker.Invalid, checker.NotJudged) as fault:
        raise InputError(f"the checker, which takes fewer forms than the judge, does not confirm it: {fault}") from None
    return certificate


def _values(case: Case, formulas: FormulaWriter) -> dict[str, Any]:
    """The parameters, and the claim's own variables under their names in the certificate."""
    values = {}
    for key, name in needs(case.statement).keys.items():
        if name in ("eps", "delta", "lam"):
            values[name] = case.witness[key]
        elif name == "t" and name in formulas.derived:
            values[name] = str(case.t)
        elif name in formulas.names:
            values[formulas.names[name]] = case.witness[key]
    return values


def _without_game(case: Case, formulas: FormulaWriter) -> dict[str, Any]:
    sizes = {size: str(getattr(case, size)) for size in needs(case.statement).sizes}
    return {"game": None, "rule": None, "values": sizes | _values(case, formulas), "points": [], "distance": None}


def _in_game(case: Case, formulas: FormulaWriter) -> dict[str, Any]:
    assert case.statement.rule
    if "start" in case.witness:
        raise InputError("the checker takes an orbit or a density, and the witness has both")
    game = game_of(case)
    values = _values(case, formulas)
    points = []
    if formulas.derived & {"h", "radius"}:
        values |= _box(case, formulas)
    else:
        points = _points(case, game)
    distance = None
    if "c" in formulas.derived:
        distance = distance_certificate(game)["distance"]
    any_margin = Fraction(1, 2 * max(game.shape))
    rule = rule_table(FtrlProblem.of(game, case.statement.rule, any_margin))
    return {"game": game_table(game), "rule": rule, "values": values, "points": points, "distance": distance}


def _box(case: Case, formulas: FormulaWriter) -> dict[str, Any]:
    boxes = case.witness["density"]
    if len(boxes) > 1 or formulas.derived & {"dh", "mass"}:
        raise InputError("the checker takes h and radius only of one box, and not beside dh or mass")
    return {"centre": case.leaves["centre"][0, 0], "half_width": boxes[0]["half_width"]}


def _points(case: Case, game: Game) -> list[dict[str, Any]]:
    """One for each box of the density, or else the witness's own point, if it has one."""
    points = []
    for number, box in enumerate(case.witness.get("density", ())):
        points.append({"mass": box["weight"], "at": _strategies(case, game, number)})
    at = [case.witness[name] for name in ("x", "y") if name in case.witness]
    if at and not points:
        points.append({"mass": Fraction(1), "at": at})
    return points


def _strategies(case: Case, game: Game, box: int) -> list[list[Fraction]]:
    """Rational strategies beside those at the centre of a box."""
    centre = case.leaves["centre"][:, box]
    strategies = []
    for own in players(game.shape):
        with working_precision(PRECISIONS[0]):
            (chosen,) = choice(case.statement.vocabulary, Exact(), centre[:, own.start : own.stop])
            balls = [arb(entry) for entry in chosen]
            if not all(ball.is_finite() for ball in balls):
                raise InputError("the density lies where a probability is 0")
            x = [Fraction(ball.mid().str(DIGITS, radius=False)) for ball in balls]
        x[x.index(max(x))] += 1 - sum(x)
        strategies.append(x)
    return strategies
