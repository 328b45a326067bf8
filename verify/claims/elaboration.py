"""A claim as a plain formula, in which the round and the point are variables.

A name that varies takes them as its last indices, so `h` becomes h[t] and `x[j]` becomes x[j, point]. `always` and
`everywhere` become quantifiers, `next`, `first` and `_before` substitutions, and `E`, `total` and `limit` binders.
Along an orbit, and under a rule with memory, a point is a start, and x[j, t, point] is its strategy in round t.
"""

from verify.claims import definedness
from verify.claims.statement import Statement
from verify.claims.vocabulary import BEFORE, Earlier, Setting, Vocabulary
from verify.language import tree
from verify.language.tree import POINTS, ROUNDS, Expr, Index, node

#: The round and the point of which a claim speaks. No user can type the name of the first as an index of rounds.
NOW, HERE = Index("now'", ROUNDS), Index("point", POINTS)
START = Index("0", ROUNDS)
_SINCE = Index("since'", ROUNDS)
#: The built-in names on which no other depends. They are variables like a claim's own, with their ranges as hypotheses.
PARAMETERS = ("delta", "lam")


def is_variable(setting: Setting, name: str) -> bool:
    """The rule's own parameters are not: like eps, they are constants on which other names depend."""
    return name in PARAMETERS or (name.startswith(".") and name not in setting.parameters)


def moments(vocabulary: Vocabulary, name: str, now: Index = NOW) -> tuple[Index, ...]:
    """The indices that a name takes after its own."""
    varies = vocabulary[name].varies
    on_orbit = "point" in varies and vocabulary.setting.on_orbit
    found = [now] if "time" in varies or on_orbit else []
    return (*found, HERE) if "point" in varies else tuple(found)


def number_of(round_: Index) -> Expr:
    return tree.name("t", round_)


def elaborate(vocabulary: Vocabulary, expr: Expr, now: Index = NOW) -> Expr:
    """The meaning of a resolved expression in the round `now`."""
    if expr.op == "name":
        return _name(vocabulary, expr, now)

    def inside(round_: Index) -> Expr:
        return elaborate(vocabulary, expr.args[0], round_)

    match expr.name if expr.op == "call" else "":
        case "next":
            return inside(now.shifted(ahead=1))
        case "first":
            return inside(START)
        case "before":
            return inside(now.shifted(back=1))
        case "at":
            return inside(expr.indices[0])
        case "always":
            return tree.bind("all", [NOW], inside(NOW))
        case "infinitely_often":
            later = node("and", node(">=", number_of(NOW), number_of(_SINCE)), inside(NOW))
            return tree.bind("all", [_SINCE], tree.bind("any", [NOW], later))
        case "limit" | "converges":
            return tree.bind(expr.name, [NOW], inside(NOW))
        case "total":  # the index is the round before which the sum stops
            return Expr("call", (tree.bind("sequence", [NOW], inside(NOW)),), "total", (now,))
        case "predictable":  # the index says of which play
            return Expr("call", (tree.bind("sequence", [NOW], inside(NOW)),), expr.name, (HERE,))
        case "everywhere":
            return tree.bind("all", [HERE], inside(now))
        case "E" | "integrable":  # the index says whose density is meant
            return Expr("call", (tree.bind("field", [HERE], inside(now)),), expr.name, (now,))
    result = expr.map(lambda arg: elaborate(vocabulary, arg, now))
    return quantified(expr.name, expr.indices, result.args[0]) if expr.is_bind("all", "any") else result


def quantified(quantifier: str, indices: tuple[Index, ...], body: Expr) -> Expr:
    """Each round has a quantifier of its own, outside the one over the sets."""
    result = tree.bind(quantifier, [index for index in indices if index.domain != ROUNDS], body)
    for index in reversed(indices):
        if index.domain == ROUNDS:
            result = tree.bind(quantifier, [index], result)
    return result


def _name(vocabulary: Vocabulary, expr: Expr, now: Index) -> Expr:
    if isinstance(vocabulary[expr.name], Earlier):
        return _name(vocabulary, tree.name(expr.name.removesuffix(BEFORE), *expr.indices), now.shifted(back=1))
    quantity = vocabulary[expr.name]
    if quantity.definition and quantity.varies & set(PARAMETERS):  # no variable may hide inside a name
        return elaborate(vocabulary, quantity.definition.at(expr.indices), now)
    return tree.name(expr.name, *expr.indices, *moments(vocabulary, expr.name, now))


def hypotheses(statement: Statement) -> list[Expr]:
    formulas = [elaborate(statement.vocabulary, sentence.formula) for sentence in statement.hypotheses]
    return tree.conjuncts(tree.conjunction(formulas))


def ranges(vocabulary: Vocabulary) -> list[Expr]:
    found = [part for name in PARAMETERS for part in tree.conjuncts(vocabulary[name].axioms.body)]
    if players := vocabulary.setting.players:  # a mention of the third player assumes that there are three
        found.append(node("<=", tree.num(players), tree.name("m")))
    return found


def conclusions(statement: Statement) -> list[Expr]:
    return [elaborate(statement.vocabulary, sentence.formula) for sentence in statement.conclusions]


def conditions(statement: Statement) -> list[Expr]:
    """That each conclusion has a value, which the statement claims too."""
    formulas = (definedness.defined(sentence.formula) for sentence in statement.conclusions)
    return [elaborate(statement.vocabulary, formula) for formula in formulas]


def implication(statement: Statement) -> Expr:
    """The statement as one formula, for use as a fact or a lemma."""
    vocabulary, premises = statement.vocabulary, hypotheses(statement)
    premises += [vocabulary[name].axioms.body for name in PARAMETERS if name in statement.names]
    return node("implies", tree.conjunction(premises), tree.conjunction(conclusions(statement)))
