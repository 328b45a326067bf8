"""The check of an exercise in a notebook."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any


def mark(answer: Any, is_right: Callable[[Any], Any], hint: str) -> None:
    """Say whether an answer is right. None is no answer yet, so a notebook that nobody has touched runs to its end."""
    if answer is None:
        print("No answer yet. Write one in the cell above, and run both cells.")
        return
    try:
        print("Right." if is_right(answer) else f"Not yet. {hint}")
    except (ValueError, TypeError, ArithmeticError, LookupError, AttributeError) as error:
        print(f"Not yet: the check cannot use this answer ({error}).")


def near(value: Any, within: float = 1e-9) -> Callable[[Any], bool]:
    """The test that an answer, a number or a text such as "1/12", is this value."""

    def is_near(answer: Any) -> bool:
        number = Fraction(answer) if isinstance(answer, str) else answer
        return abs(float(number) - float(value)) <= within

    return is_near
