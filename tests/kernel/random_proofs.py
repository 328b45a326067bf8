"""Random proofs from random steps. Whatever the kernel accepts of them must hold in small models."""

import pkgutil
import random
import re
from collections import Counter
from dataclasses import replace
from functools import cache

from models import TRUE, random_model

from verify.claims.catalogue import builtin_claim
from verify.claims.files import from_table
from verify.claims.statement import statements
from verify.errors import InputError
from verify.kernel.facts import facts
from verify.methods.tactics import kinds, steps
from verify.methods.tactics.checking import Library, check_proof
from verify.methods.tactics.display import as_written

KINDS_OF_STEP = [module.name for module in pkgutil.iter_modules(kinds.__path__)]
SETTINGS = [
    {},
    {"game": "one-population"},
    {"game": "one-population", "rule": "omwu"},
    {"game": "coordination", "rule": "omwu"},
    {"game": "zero-sum"},
    {"game": "one-population", "rule": "ogda"},
    {"game": "one-population", "small_step": True},
    {"small_step": True},
]
#: Their variables and margins stand under quantifiers, where a careless substitution would capture an index.
LEMMAS = {
    "start-stays": {"sequences": ["f"], "assume": "first(f) >= delta", "claim": "always(first(f) >= delta)"},
    "late-margin": {"assume": "delta >= 1/4", "claim": "always(delta >= 1/4)"},
    "small-margin": {"game": "one-population", "assume": "delta <= 1/2", "claim": "always(everywhere(delta <= 1/2))"},
    "floor": {"sequences": ["f"], "variables": ["K"], "assume": "always(f >= K)", "claim": "next(f) >= K"},
    "one-bound": {"variables": ["K", "v[rows]"], "assume": "v[1] <= K", "claim": "all(v[1] <= K for j in rows)"},
    "one-level": {"game": "one-population", "variables": ["K"], "assume": "K > 0", "claim": "everywhere(K > 0)"},
}
CITED_CLAIMS = ("log-monotone", "support", "vanishing-sum")
#: The solver needs seconds for an instance of these, which have many variables.
SLOW_FACTS = ("leibniz", "linear-recurrence", "hoeffding", "determinant-lemma", "softmax-of-a-sum")


@cache
def lemma_named(name):
    return from_table(LEMMAS[name], name) if name in LEMMAS else builtin_claim(name)


def library():
    return Library(lemma_named)


class Author:
    """Writes formulas from few atoms, so that a step often follows from what is known, or just fails to."""

    def __init__(self, rng, setting):
        self.rng, self.setting = rng, setting
        self.has_game, self.has_memory = "game" in setting, setting.get("rule") == "omwu"
        atoms = ["f", "f", "t", "t", "K", "v[1]"]
        if self.has_game:
            atoms += ["x[1]", "x[1]", "g", "A[1,2]", rng.choice(["h", "u[1]", "p[1]"])]
            atoms += ["x_before[1]", "u_before[1]"] * self.has_memory
        self.atoms = rng.sample(atoms, 2)
        self.said = []

    def number(self, depth=1, indices=""):
        rng = self.rng
        if indices and rng.random() < 0.6:
            return rng.choice(["v[{}]", "({} == 1)", *["x[{}]"] * self.has_game]).format(rng.choice(indices))
        if depth == 0 or rng.random() < 0.6:
            return rng.choice(self.atoms)
        forms = [
            "next({})",
            "next({})",
            "first({})",
            "({} + 1)",
            "(2 * {})",
            "(-{})",
            "abs({})",
            "total({})",
            "1 / (t + 1)",
        ]
        return rng.choice(forms + ["E({})"] * self.has_game).format(self.number(depth - 1, indices))

    def comparison(self):
        right = self.rng.choice(["0", "0", "1", "1/2", self.number()])
        return f"{self.number()} {self.rng.choice(['<', '<=', '<=', '==', '==', '>=', '>=', '>', '!='])} {right}"

    def modal(self, formula):
        forms = ["always({})", "always({})", "next({})", "first({})", "infinitely_often({})"]
        return self.rng.choice(forms + ["everywhere({})"] * 2 * self.has_game).format(formula)

    def formula(self, depth=2):
        """Often one that was said before, with one change."""
        rng, choice = self.rng, self.rng.choice("ccsssmmmmmLN" if depth else "cs")
        if choice == "s" and self.said:
            return rng.choice(self.said)
        if choice == "m":
            return self.modal(self.formula(depth - 1))
        if choice == "L":
            return f"({self.formula(depth - 1)}) {rng.choice(['and', 'or', 'implies'])} ({self.formula(depth - 1)})"
        if choice == "N":
            return f"not ({self.formula(depth - 1)})"
        self.said.append(self.comparison())
        return self.said[-1]

    def hypotheses(self):
        """Some are true in one round or at one point only, and some let an induction through."""
        found = [self.formula(1) for _ in range(self.rng.randint(0, 2))]
        if self.rng.random() < 0.4:
            base = self.formula(0)
            passes = f"({base}) implies next({base})"
            found += [f"first({base})", self.rng.choice([passes, f"always({passes})", f"always({passes})"])]
        return found

    def step(self):
        favoured = ["orbit"] * 3 * self.has_memory + ["small"] * 4 * ("small_step" in self.setting)
        by = self.rng.choice([*KINDS_OF_STEP, *favoured, "arithmetic", "point", "fact", "lemma", "lemma", "lemma"])
        return getattr(self, f"_{by}", lambda: {"by": by, "show": self.formula()})()

    def _identity(self):
        a, b, operator = self.number(), self.number(), self.rng.choice(["next", "first", *["E"] * self.has_game])
        right = self.rng.choice([f"{operator}({b}) + {operator}({a})", f"{operator}({a}) + {b}", f"{b} + {a}"])
        return {"by": "identity", "show": f"{operator}({a} + {b}) == {right}"}

    def _termwise(self):
        term = self.number(indices="j")
        other = self.rng.choice([f"abs({term})", f"{term} + 1", f"next({term})", self.number(indices="j")])
        sign = self.rng.choice(["<=", "<=", "<", "==", ">="])
        return {"by": "termwise", "show": f"sum({term} for j in rows) {sign} sum({other} for j in rows)"}

    def _point(self):
        where = {"x[j]": self.rng.choice(["(j == 1)", "(j == 2)", "1 / n", "2 * (j == 1) - (j == 2)", "v[j]"])}
        sign, bound = self.rng.choice(["<", "<=", ">", ">="]), self.rng.choice(["0", "1", "K", "f", "g"])
        general = f"everywhere({self.rng.choice(['x[1]', 'x[1]', self.number(indices='1')])} {sign} {bound})"
        show = self.rng.choice([f"not {general}", f"{general} implies {self.rng.choice('01')} {sign} {bound}"])
        return {"by": "point", "show": show, "where": where}

    def _small(self):
        bound = self.rng.choice(["1/100", "K^2 + 1", "1 / (t + 1)", "eps / 2", f"abs({self.number()}) + 1/100"])
        return {"by": "small", "show": f"eps <= {bound}"}

    def _fact(self):
        fitting = [name for name, fact in facts().items() if self.has_game or not fact.game]
        name = self.rng.choice([name for name in fitting if name not in SLOW_FACTS])
        return self._citation("fact", name, facts()[name])

    def _lemma(self):
        name = self.rng.choice([*LEMMAS, *LEMMAS, *CITED_CLAIMS])
        return self._citation("lemma", name, lemma_named(name))

    def _citation(self, key, name, claim):
        """Half of them state what they show, so that their premises need not hold."""
        where = {}
        for head in (*claim.variables, *claim.sequences, *claim.fields):
            plain, _, sets = head.partition("[")
            indices = "jk"[: sets.count(",") + 1] if sets else ""
            fitting = "".join(index for index, own in zip(indices, sets.split(","), strict=False) if "rows" in own)
            meaning = self.rng.choice([self.number(indices=fitting), self.number(indices=fitting), "1", "0"])
            where[f"{plain}[{','.join(indices)}]" if indices else plain] = meaning
        if "delta" in str(claim.claim):
            where["delta"] = self.rng.choice(
                ["1/4", "1 / (t + 2)", "1/4 + 1 / (t + 1)", "(t + 1) / 8", f"abs({self.number()}) + 1/4"]
            )
        each = ["i in rows"] if key == "lemma" and "K" in where and self.rng.random() < 0.3 else []
        if each:
            where["K"] = "v[i]"
        step = {key: name, "where": where, "each": each}
        if self.rng.random() < 0.5 and name in LEMMAS:
            step["show"] = self._restated(claim, where)
        return step

    def _restated(self, claim, where):
        """With each meaning pasted in as text. That is right for a constant, and captures anything else."""
        text = f"({claim.assume[0]}) implies ({claim.claim[0]})"
        return re.sub(r"\b(K|f|delta)\b", lambda match: f"({where.get(match[0], match[0])})", text)


def random_claim(rng):
    author = Author(rng, setting := rng.choice(SETTINGS))
    table = {**setting, "variables": ["K", "v[rows]"], "sequences": ["f"], "assume": author.hypotheses()}
    if author.has_game:
        table |= {"fields": ["g"], "payoff_bound": "none"}
    return table | {"step": [author.step() for _ in range(rng.randint(2, 4))], "claim": author.formula(1)}


def accepted(statement, lemmas):
    """Each step that is accepted after the accepted ones before it, and then the conclusions that are."""
    kept = []
    for step in statement.claim.steps:
        try:
            proof = check_proof(replace(statement, conclusions=()), [*kept, step], lemmas)
        except InputError:
            continue
        if proof.follows and not proof.unproved:
            kept.append(step)
            formula = steps.read(statement, step).show or as_written(proof.step_theorems[-1].conclusion)
            yield proof.steps[-1].rule, formula
    if check_proof(statement, kept, lemmas).complete:
        yield "conclusion", statement.conclusions[0].formula


def admissible_models(statement, rng):
    """A claim about small steps says nothing of any one step, so its models have a tiny one."""
    models = []
    for _ in range(20):
        model = random_model(statement, rng)
        if statement.claim.small_step:
            model = replace(model, leaves=model.leaves | {"eps": model.leaves["eps"] / 10**15})
        if model.is_admissible and len(models := [*models, model]) == 4:
            break
    return models


def false_steps(seeds, count: Counter):
    """Each accepted step that a model refutes. `count` gets the kinds of the steps that a model confirms."""
    lemmas = library()
    for seed in seeds:
        rng = random.Random(seed)
        table = random_claim(rng)
        try:
            (statement,) = statements(from_table(table))
        except InputError:
            continue
        models = admissible_models(statement, rng)
        for kind, formula in accepted(statement, lemmas) if models else ():
            if any(model.refutes(formula) for model in models):
                yield seed, kind, table
                break
            count[kind] += any(model.truth(formula) == TRUE for model in models)
