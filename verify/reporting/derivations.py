"""Where det J comes from: its derivation for a claim's rule, and that rule beside the one without optimism."""

import re
from functools import cache

from verify.claims.statement import Statement
from verify.dynamics import compact, comparison
from verify.dynamics.ftrl import PLAIN, Ftrl
from verify.dynamics.rules import ANY_FTRL
from verify.exposition.readings import WITHOUT_OPTIMISM
from verify.exposition.rules import round_of
from verify.exposition.typesetting import template
from verify.games.game import ONE_POPULATION
from verify.results import Formula, as_latex
from verify.results.blocks import Block, Display, Inline, Math, Table, Text, joined, say

_ABOUT_DET = re.compile(r"(det|dh|J|X|d[0-9]+)(_plain)?")


def _math(*formulas: Formula, sign: str = "=") -> Math:
    """In the style of the rest of the page."""
    latex = f" {sign} ".join(formula.latex for formula in formulas)
    return Math(latex.replace(r"\epsilon", r"\varepsilon").replace("'", r"^{\top}"))


def _text(statement: Statement, text: str) -> list[Inline]:
    """Dollars enclose templates."""
    return [template(statement, piece) if k % 2 else piece for k, piece in enumerate(text.split("$"))]


@cache
def _equations(rule: Ftrl, kind: str) -> list[Display]:
    return [Display(_math(left, right)) for left, right in compact.equations(rule, kind)]


def derivation(statement: Statement) -> list[Block]:
    """For a claim about det J: what `verify expand` derives from the rule, for every size."""
    kind, rule = statement.setting.kind, statement.setting.rule.ftrl
    if rule is None or "cols" not in statement.setting.game_class.sets:
        return []
    if not any(map(_ABOUT_DET.fullmatch, statement.names)):
        return []
    payoffs = r"`u` = `A` `x`" if kind == ONE_POPULATION else r"`u` = (`A` `y`,\, `B`^{\top} `x`)"
    text = (
        f"In a {kind} game the payoffs are ${payoffs}$. Differentiating the update in $`p`$, with "
        r"$`R` = \partial `u` / \partial `p`$, gives its Jacobian $`J`$ and the expansion "
        r"$`det` = 1 + `d1` `eps` + `d2` `eps`^2 + \cdots$. Here $I$ is the identity matrix, and $[\,\cdot\,]_j$ is an "
        "entry of a matrix times a vector."
    )
    text += " These hold from the second update on, and $O(`eps`^3)$ stands for the higher orders." * (
        rule.first != rule.settled
    )
    equations = _equations(rule, kind)
    if any("w_{ST}" in display.math.latex for display in equations):
        text += (
            " In the closed form, $A_{ST}$ has the rows in the set $S$ and the columns in $T$, neither of them empty, "
            "and a vector's subscript $S$ stands for the product of its entries over $S$."
        )
    return [say(*_text(statement, text)), *equations]


def against_the_plain_rule(statement: Statement) -> list[Block]:
    """For a claim that compares its rule with the one without optimism."""
    rule, kind = statement.setting.rule, statement.setting.kind
    update = rule.ftrl_update
    if update is None or update == PLAIN or not any(name.endswith(WITHOUT_OPTIMISM) for name in statement.names):
        return []
    rows: list[list[Text]] = [[["Update"], *(joined(round_of(statement, r), ", ") for r in (ANY_FTRL, rule)), []]]
    for row in comparison.side_by_side(PLAIN, update, kind):
        rows.append([[_math(row.label), row.condition], *([_math(cell)] for cell in row[1:4])])
    weight = template(statement, as_latex(update.optimism) * (update.optimism != 1) + r"`eps`^2 `drift`")
    opening: list[Inline] = ["Optimism adds ", weight, " to the update"]
    opening += [", up to higher orders and from the second update on"] * update.has_memory
    opening += _text(
        statement, r". The derivative of $`drift`$ in $`p`$ is $`R`^2 + \dot{R}$, so the Jacobians differ."
    )
    where = "If all gaps are 0" if kind == ONE_POPULATION else "With several players"
    conclusion = (
        r"For any $`J` = I + `eps` `R` + `eps`^2 M$, with $I$ the identity matrix, $`d2`$ is "
        r"$\frac{1}{2} (\operatorname{tr} `R`)^2 - \frac{1}{2} \operatorname{tr}(`R`^2) + \operatorname{tr} M$. "
        rf"{where}, $\operatorname{{tr}} `R`$ is 0 at every point, and so is $K$, its derivative along $`u`$. "
        r"The plain rule is then left with $-\frac{1}{2} \operatorname{tr}(`R`^2)$, and optimism adds "
        rf"${as_latex(update.optimism) * (update.optimism != 1)} \operatorname{{tr}}(`R`^2)$. "
        f"So $`d2` = {_factor(comparison.ratio(PLAIN, update))} `d2_plain`$."
    )
    return [
        say(*opening),
        Table(("", "Without optimism", f"With it ({rule})", "The term that differs"), (0.2, 0.24, 0.34, 0.22), rows),
        say("Here ", *joined((_math(*pair, sign=":=") for pair in comparison.symbols()), " and "), "."),
        say(*_text(statement, conclusion)),
    ]


def _factor(ratio: object) -> str:
    return "-" if ratio == -1 else f"({ratio})"
