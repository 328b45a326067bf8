"""What a verdict covers, in words."""

from verify.claims.statement import Statement
from verify.games.game import Game


def rule_name(statement: Statement) -> str | None:
    return str(statement.rule or "ftrl with any regulariser") if statement.setting.kind else None


def game_text(game: Game) -> str:
    size = "x".join(map(str, game.shape * 2 if len(game.shape) == 1 else game.shape))
    return f"the given {size} {game.kind} game" + f" ({game.title})" * bool(game.title)


def scope(statement: Statement, sizes: str = "", admissible: bool = True) -> str:
    """`sizes` names the sizes that were decided, where those are not all that the statement speaks of."""
    claim, kind = statement.claim, statement.setting.kind
    listed = "{} to {}".format(*claim.sizes) if claim.sizes else ""
    where = f"the sizes {sizes} only" if sizes else f"sizes {listed}" if listed else "all sizes"
    if statement.game:
        parts = [game_text(statement.game)]
    elif kind:
        parts = [f"{'all ' * admissible}{kind} games", where]
    else:
        parts = ["real numbers", *([where] if sizes or listed else [])]
    parts += [f"rule {rule_name(statement)}"] if kind and statement.names_a_rule else []
    parts += [f"{name.lstrip('.')} = {value}" for name, value in statement.fixed.items()]
    if admissible:
        when = " at every small enough step" * claim.small_step
        parts.append(f"all {'other ' * bool(statement.fixed)}values that meet the hypotheses{when}")
    return ", ".join(parts)
