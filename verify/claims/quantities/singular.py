"""The singular values and vectors of A, and its pseudo-inverse. A proof knows of them only what two facts say."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from verify.claims.entry import Array, Cases, Entry, Offsets, Primitive
from verify.claims.game_class import COLS, GameClass


def _gram(cases: Cases) -> Array:
    A = cases.array("A")
    return cases.numbers.matmul(A, A.swapaxes(-2, -1))


def _values(cases: Cases) -> Array:
    return cases.numbers.power(cases.numbers.eigenvalues(_gram(cases)), Fraction(1, 2))


def _left_vectors(cases: Cases) -> Array:
    return cases.numbers.eigenvectors(_gram(cases))


def _right_vectors(cases: Cases) -> Array:
    numbers, values = cases.numbers, cases.array("singular_value")[..., None, :]
    images = numbers.matmul(cases.array("A").swapaxes(-2, -1), cases.array("left_singular"))
    zero = numbers.constant(0)
    return numbers.choose(numbers.compare(">", values, zero), numbers.div(images, values), zero)


def _pseudo_inverse(cases: Cases) -> Array:
    return cases.numbers.pseudo_inverse(cases.array("A"))


def _of_a(head: str, about: str, latex: str, value: Callable[[Cases], Array], is_a_choice: bool = False) -> Primitive:
    return Primitive(
        head, about, latex, varies="game", offsets=Offsets.BLIND, value=value, is_a_choice=is_a_choice, reads=("A",)
    )


def entries(game: GameClass) -> Iterator[Entry]:
    if COLS in game.sets:
        yield _of_a(
            "singular_value[j]", "the singular values of A, one for each row, least first", r"\varsigma", _values
        )
        about = "the left singular vectors of A, as columns"
        yield _of_a("left_singular[i,j]", about, r"\mathcal{U}", _left_vectors, is_a_choice=True)
        about = "the right singular vectors of A, as columns; 0 for the singular value 0"
        yield _of_a("right_singular[k,j]", about, r"\mathcal{V}", _right_vectors, is_a_choice=True)
        yield _of_a("A_plus[k,j]", "the Moore-Penrose pseudo-inverse of A", "A^+", _pseudo_inverse)
