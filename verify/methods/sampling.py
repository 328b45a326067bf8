"""The search for a counterexample, here or as a campaign, with its result as evidence.

The search is not trusted to refute: its witness counts only as the judge finds it here, for the statement asked.
"""

from verify.algebra.effort import uncounted
from verify.claims.statement import Statement
from verify.errors import own_work
from verify.evaluation.cases import needs
from verify.evaluation.judging import VIOLATES, judge
from verify.evidence.records import Sampling
from verify.evidence.scope import Reach
from verify.methods.search.campaign import Campaign
from verify.methods.search.searching import search
from verify.simulation.work import Progress


def sample(
    statement: Statement,
    seed: int,
    samples: int | None,
    effort: float | None,
    campaign: Campaign,
    progress: Progress | None,
) -> Sampling:
    if samples:
        with uncounted():  # the number of samples says how much work is wanted
            found = campaign.search(statement, seed, samples, progress)
    else:
        with own_work():
            found = search(statement, seed=seed, samples=samples, effort=effort, progress=progress)
    counterexample, gaps = found.counterexample and judge(statement, found.counterexample.witness), found.gaps
    if counterexample and counterexample.status != VIOLATES:
        counterexample, gaps = None, (*gaps, "the search offered a counterexample that the judge did not confirm")
    has_size = found.greatest_size and needs(statement).sizes and not statement.game
    reach = Reach(
        samples=found.confirmed,
        seed=seed,
        greatest_size=found.greatest_size if has_size else None,
        greatest_round=found.greatest_round,
        confirmed_size=found.confirmed_size if has_size and found.confirmed_size else None,
        confirmed_round=found.confirmed_round,
        greatest_players=0 if statement.game or statement.setting.players else found.greatest_players,
        regularisers=found.regularisers,
        densities=found.densities,
        sequences=found.sequences,
        only_rational=found.only_rational,
    )
    return Sampling(
        reach,
        found.drawn,
        counterexample=counterexample,
        undefined=found.undefined,
        example=found.example,
        tightest=found.tightest,
        unsupported=found.unsupported,
        gaps=gaps,
    )
