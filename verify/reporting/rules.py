"""A learning rule as its lines, for a page whose reader cannot be taken to know it."""

from verify.claims.statement import Statement
from verify.reporting.document import Block, Code, Inline, Math, Verbatim, joined, say


def rule_blocks(statement: Statement) -> list[Block]:
    """A pointwise claim about FTRL has the derivation of its Jacobian instead."""
    setting, rule = statement.setting, statement.rule
    if rule is None or not statement.names_a_rule or (rule.is_ftrl and not setting.follows_orbit):
        return []
    blocks: list[Block]
    if rule.choice:
        blocks = [say("The strategies follow from the cumulative payoffs ", Math("p"), " by"), Verbatim(rule.choice)]
    else:
        how: list[Inline] = [" by the regulariser ", Code(str(rule.regulariser)), "."]
        blocks = [
            say(
                "The strategies follow from the cumulative payoffs ",
                Math("p"),
                *([" by softmax."] if rule.is_softmax else how),
            )
        ]
    if rule.memory:
        blocks += [say("The memory starts as"), Verbatim("\n".join(rule.memory))]
    if rule.is_discrete:
        rounds = "Rounds 0 and 1 share the start. Each later round" if rule.repeats_start else "Each round"
        opening = f"{rounds} does the following{', in order' if rule.update[1:] else ''}, for all actions at once."
        blocks += [say(opening), Verbatim("\n".join(rule.update))]
    else:
        blocks += [say("In continuous time,"), Verbatim("\n".join(rule.flow))]
    given = [Code(name if value is None else f"{name} = {value}") for name, value in rule.parameters]
    if given:
        assumed: list[Inline] = [", with ", *joined(map(Code, rule.assume), " and ")] if rule.assume else []
        blocks.append(say("Its parameters are " if given[1:] else "Its parameter is ", *joined(given), *assumed, "."))
    return blocks
