"""A step as a reader needs it: in the claim's own names, with abbreviations for what is long or comes again."""

from dataclasses import replace
from itertools import count

from verify.claims.statement import Statement
from verify.language import tree
from verify.language.parser import MAX_LENGTH
from verify.language.printing import to_text
from verify.language.tree import MOMENTS, Expr, Template, alike
from verify.methods.tactics.squares.centring import is_centred
from verify.methods.tactics.steps import ReadStep, proposed

#: A formula of more characters gets abbreviations, for its parts of more characters than SHORT.
LONG, SHORT = 350, 20
_CHAINED = ("+", "-", "*")


def worded(statement: Statement, formula: Expr, by: str) -> ReadStep:
    typed = statement.folded(formula)
    names = _Abbreviations(statement)
    if len(to_text(typed)) > LONG:
        typed = names.for_long_parts(names.for_repeated_parts(typed))
    step = proposed(statement, formula, by)
    return replace(step, written=replace(step.written, show=to_text(typed)), as_typed=typed, let=names.table)


def _template(part: Expr) -> Template:
    return Template(tuple(index for index in part.free if not index.fixed and index.domain not in MOMENTS), part)


def _is_instance(template: Template, part: Expr) -> bool:
    indices = _template(part).parameters
    if [index.domain for index in indices] != [index.domain for index in template.parameters]:
        return False
    return alike(template.at(indices), part)


class _Abbreviations:
    def __init__(self, statement: Statement) -> None:
        names = (f"T{number}" for number in count(1))
        self._names = (name for name in names if name not in statement.own and not statement.vocabulary.get(name))
        self._known: dict[str, Template] = {}
        self._lengths: dict[Expr, int] = {}
        #: As the table `let` of a claim file has them.
        self.table: dict[str, str] = {}

    def _named(self, part: Expr, body: Expr) -> Expr:
        name, template = next(self._names), _template(part)
        self._known[name], head = template, tree.name(name, *template.parameters)
        self.table[to_text(head)] = to_text(body)
        return head

    def for_repeated_parts(self, whole: Expr) -> Expr:
        functions = [part for part in whole.walk() if part.is_bind("sum", "min", "max") or part.is_call("abs", "max")]
        functions += [part for part in whole.walk() if is_centred(part)]
        functions = [part for part in functions if all(index.domain not in MOMENTS for index in part.free)]
        if not functions:
            return whole

        def visit(part: Expr) -> Expr:
            if part not in functions or len(to_text(part)) <= SHORT:
                return part.map(visit)
            for name, template in self._known.items():
                if _is_instance(template, part):
                    return tree.name(name, *_template(part).parameters)
            if sum(_is_instance(_template(part), other) for other in functions) < 2:
                return part.map(visit)
            return self._named(part, part if is_centred(part) else part.map(visit))

        return visit(whole)

    def for_long_parts(self, part: Expr) -> Expr:
        """So that each formula is short enough for a claim file."""
        if self._length(part) <= MAX_LENGTH // 2:
            return part
        part = part.map(self.for_long_parts)
        if part.op in _CHAINED and self._length(part) > MAX_LENGTH // 2:
            return part.map(lambda arg: self._named(arg, arg) if self._length(arg) > MAX_LENGTH // 4 else arg)
        return part

    def _length(self, part: Expr) -> int:
        """No less than that of its text, which is not written anew for each term of a long sum."""
        if part not in self._lengths:
            is_chain = part.op in _CHAINED
            self._lengths[part] = sum(map(self._length, part.args)) + 5 if is_chain else len(to_text(part)) + 2
        return self._lengths[part]
