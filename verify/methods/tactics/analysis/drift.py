"""Guesses at what a quantity loses in one round, read off the recurrences and bounds of the hypotheses."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from verify.claims.elaboration import elaborate
from verify.claims.statement import Statement
from verify.kernel.monomials import Poly
from verify.language.tree import ZERO, Expr, call, node
from verify.methods.tactics import terms
from verify.methods.tactics.analysis.chain import Links
from verify.methods.tactics.analysis.comparing import Comparison, Means
from verify.methods.tactics.analysis.knowledge import Budget, Knowledge
from verify.methods.tactics.analysis.potentials import in_this_round, moving_part
from verify.methods.tactics.display import as_written
from verify.methods.tactics.goals import Context
from verify.methods.tactics.legible import tidied

#: The work for all the guesses about one conclusion.
BUDGET = 200


class Drift:
    def __init__(self, statement: Statement) -> None:
        self._statement, self._budget = statement, Budget(BUDGET)

    def shares_lost(self, potential: Expr, term: Expr) -> Iterator[Expr]:
        """Positive constants c such that the potential may lose c times the term in each round."""
        vocabulary = self._statement.vocabulary
        loss = elaborate(vocabulary, node("-", potential, call("next", potential)))
        means = Means((), lambda source: None, False, Links())
        comparison = Comparison(Context(self._statement), [], node(">=", loss, ZERO), means, self._budget)
        knowledge = comparison.knowledge
        lost, unit = (knowledge.normal(comparison.simple(each)) for each in (loss, elaborate(vocabulary, term)))
        shares = (_multiple(knowledge, least, unit) for least in in_this_round(knowledge, lost))
        for share in dict.fromkeys(map(knowledge.writer.written, filter(None, shares))):
            if knowledge.signs.positive(share):
                yield tidied(as_written(share))


def _multiple(knowledge: Knowledge, whole: Poly, unit: Poly) -> Poly:
    """The constant factor that the unit's leading term has in the whole."""
    varying = partial(moving_part, knowledge)
    if not unit:
        return {}
    leading = max(unit, key=lambda monomial: (len(varying(monomial)), monomial == varying(monomial)))
    factor = {}
    for monomial, scale in whole.items():
        if varying(monomial) == varying(leading) and not Counter(leading) - Counter(monomial):
            factor[terms.without(monomial, leading)] = scale / unit[leading]
    return factor
