"""Every accepted step of every built-in proof is true in small models of its claim's hypotheses."""

import random
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from models import TRUE, models_around
from variants import with_one_more_action, with_periodic_sequences

from verify.claims.catalogue import builtin_claim, paths
from verify.claims.files import from_table
from verify.claims.statement import LONG_RUN, statements
from verify.errors import InputError
from verify.evaluation.cases import specialisations
from verify.evaluation.numbers import UnsupportedError
from verify.methods.search import search
from verify.methods.search.sampling import INADMISSIBLE, Sampler, rows
from verify.methods.search.space import Space
from verify.methods.tactics import steps
from verify.methods.tactics.checking import LIBRARY
from verify.methods.tactics.display import as_written

WITH_STEPS = [name for name in paths() if builtin_claim(name).steps and not builtin_claim(name).experiment]


def accepted_steps(statement):
    """By number, as the file writes them. A citation that shows nothing is written out from its theorem."""
    proof = LIBRARY.proof(statement)
    with_lets = statement.with_definitions(statement.claim.let, internal=True)
    for number, (step, theorem) in enumerate(zip(proof.steps, proof.step_theorems, strict=True), 1):
        if step.checked:
            yield number, steps.read(with_lets, step.source).show or as_written(theorem.conclusion)


def drawn(statement, size, seed):
    """Samples of the search that meet the hypotheses in floats: the tightest of each batch, and a typical one."""
    space = Space(statement)
    sampler = Sampler(space, np.random.default_rng(seed))
    for plan in filter(None, (sampler.plan(size, 2 * turn) for turn in range(12))):
        genes = sampler.draw(plan, 48)
        margins = sampler.score(plan, genes, learn=True).objective
        admissible = [k for k in np.argsort(margins) if margins[k] < INADMISSIBLE]
        for k in dict.fromkeys(admissible[:1] + admissible[len(admissible) // 3 :][:1]):
            with suppress(OverflowError):
                yield space.witness(plan, rows(genes, [k]))


def varied(statement, example, rng):
    """The example with one more action, and that with periodic sequences, as far as they meet the hypotheses."""

    def faults(witness):
        try:
            model = next(models_around(statement, witness, rng))
        except InputError:
            return np.inf
        return sum(model.truth(sentence.formula) != TRUE for sentence in statement.hypotheses)

    larger = with_one_more_action(statement, example, faults)
    if larger != example and not faults(larger):
        yield (example := larger)
    yield from islice((variant for variant in with_periodic_sequences(statement, example) if not faults(variant)), 1)


def admissible_models(statement):
    """Around the claim's examples, and around samples of the sizes 2 and 3 under each of four regularisers."""
    rng = random.Random(statement.claim.id)

    def around(witnesses, **more):
        for witness in witnesses:
            with suppress(InputError):  # it belongs to another class of games, or is admissible in floats alone
                yield from (model for model in models_around(statement, witness | more, rng) if model.is_admissible)

    examples = list(map(dict, statement.claim.example))
    models = list(around(examples))
    if models and statement.kind == LONG_RUN:  # hardly any sample meets a hypothesis about all rounds
        variants = [variant for example in examples for variant in varied(statement, example, rng)]
        return models + [model for variant in variants for model in list(around([variant]))[-2:]]
    versions = list(specialisations(statement).items())
    with suppress(UnsupportedError), np.errstate(all="ignore"):
        for seed, size in enumerate((2, 3) if len(versions) == 1 else (2, 3, 3, 2)):
            name, version = versions[seed % len(versions)]
            models += islice(around(islice(drawn(version, size, seed), 8), **{"regulariser": name} if name else {}), 2)
    example = None if models else search(statement, samples=0, effort=0.02).example
    return models or list(around([example.witness] if example else []))


def evaluations(statement):
    """For each step, the number of models in which it is true. None may refute it."""
    models = admissible_models(statement)
    has_sizes = statement.setting.kind or any(domains for domains, _ in statement.vocabulary.variables.values())
    if statement.kind == LONG_RUN and has_sizes and statement.claim.sizes != (2, 2):
        assert any(model.n >= 3 for model in models), f"{statement.claim.id} needs an example with three actions"
    for number, formula in accepted_steps(statement):
        for model in models:
            assert not model.refutes(formula), f"step {number} of {statement.claim.id} is false at {model.leaves}"
        yield number, sum(model.truth(formula) == TRUE for model in models)


def test_no_accepted_step_is_false_and_nearly_all_are_evaluated(record_property):
    count, out_of_reach = Counter(), []
    for name in WITH_STEPS:
        for statement in statements(builtin_claim(name)):
            for number, true_in in evaluations(statement):
                count.update(steps=1, evaluations=true_in)
                if not true_in:
                    out_of_reach.append(f"{name} {statement.setting.kind} {number}")
    record_property("steps", {**count, "out of reach": out_of_reach})
    assert count["steps"] > 1000 and count["evaluations"] > 3 * count["steps"]
    assert len(out_of_reach) <= count["steps"] // 50, out_of_reach


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("4.6", "d1 <= 0 or d1 >= 1"),
        ("4.6", "everywhere(x_min > 0)"),
        ("4.7", "dh < 0"),
        ("C.4-real", "always(everywhere(det == det_before))"),
        ("zero-sum-escape", "infinitely_often(mass > lam)"),
        ("gda", "converges(x[1])"),
        ("ogda-mode", "limit(a^2) == 1"),
        ("ogda-1", "n == 2"),
        ("C.2-real", "always(size == 4)"),
        ("vanishing-sum", "converges(f[i])"),
    ],
)
def test_a_false_step_would_be_noticed(name, text):
    statement = statements(builtin_claim(name))[0]
    formula = statement.reader(internal=True).read(text, True)
    assert any(model.refutes(formula) for model in admissible_models(statement))


@pytest.mark.parametrize("game", [{"game": "polymatrix-zero-sum"}, {"game": "normal-form", "players": 3}])
def test_games_of_many_players_have_models(game):
    (statement,) = statements(from_table({**game, "claim": "eps * u[a] * z[a] <= 5"}))
    models, read = admissible_models(statement), statement.reader().read
    assert any(model.truth(read("everywhere(sum(z[a] for a in actions) == m)", True)) == TRUE for model in models)
    assert any(model.refutes(read("everywhere(z[a] > 0)", True)) for model in models)
