"""Which processes are known before the draw of their round.

The facts that hold almost surely have the premise predictable(f). It means that f is such a process, and that the play
is not in the null set on which one of those facts fails for it. A proof may assume that of countably many processes,
since their null sets make one. This is checked on the finished theorem, after every variable has its meaning.
"""

from verify.claims.draws import DRAWN
from verify.claims.elaboration import START
from verify.kernel.signature import Signature
from verify.language.tree import POINTS, ROUNDS, Expr, Index


def is_almost_sure(signature: Signature, formula: Expr) -> bool:
    """Whether it is predictable(f), for all actions and rounds that f names, and the form of f shows that."""
    while formula.is_bind("all") and formula.indices[0].domain != POINTS:
        (formula,) = formula.args
    if not (signature.setting.rule.draws and formula.is_call("predictable")):
        return False
    (play,), (process,) = formula.indices, formula.args
    (round_,), (body,) = process.indices, process.args
    return _is_known(signature, body, play, states={START, round_}, draws=set())


def _is_known(signature: Signature, expr: Expr, play: Index, states: set[Index], draws: set[Index]) -> bool:
    """Whether it reads this play alone: its state in the rounds `states`, and its draws in the rounds `draws`."""
    if expr.op == "name":
        if all(index.domain != POINTS for index in expr.indices):
            return True
        if signature.symbol(expr.name) is None or expr.indices[-1] != play:
            return False
        reads_draw = not set(DRAWN).isdisjoint(signature.vocabulary.reach(expr))
        return expr.indices[-2] in (draws if reads_draw else states)
    if expr.is_call("total") and expr.indices[0] in states:  # its terms belong to earlier rounds
        (earlier,), (term,) = expr.args[0].indices, expr.args[0].args
        return _is_known(signature, term, play, {START, earlier, earlier.shifted(ahead=1)}, {earlier})
    if expr.op == "bind" and expr.indices[0].domain == ROUNDS:  # of a bound round nothing is known
        return _is_known(signature, expr.args[0], play, {START}, set())
    if any(index.domain == POINTS for index in expr.indices):
        return False
    return all(_is_known(signature, arg, play, states, draws) for arg in expr.args)
