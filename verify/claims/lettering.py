"""The LaTeX symbol of each name of one claim. No two names share one, and none looks like an entry of an array."""

import re
from collections import Counter
from collections.abc import Mapping

from verify.claims.vocabulary import Vocabulary
from verify.language.printing import symbol, verbatim


def _look(latex: str) -> str:
    """The same for two spellings that a reader cannot tell apart."""
    return re.sub(r"[{} ]", "", re.sub(r"\\(min|max)", r"\\mathrm\1", latex))


def _array_of(latex: str) -> str | None:
    """The look of the array whose entry this symbol would seem to be, as x_{1} does of x."""
    match = re.fullmatch(r"(.+)_[1-9][0-9]*", _look(latex))
    return match[1] if match else None


class Lettering:
    def __init__(self, vocabulary: Vocabulary, own: Mapping[str, bool]) -> None:
        """`own` has the claim's names, each with whether it is an array."""
        self._vocabulary = vocabulary
        looks = Counter(_look(symbol(name)) for name in own)
        self._own_arrays = {_look(symbol(name)) for name, is_array in own.items() if is_array}
        built_in = (name for name in vocabulary.public() if vocabulary[name].parameters)
        arrays = self._own_arrays | {_look(self._usual(name)) for name in built_in}
        #: One that could be taken for something else is printed as it was typed.
        self.own: dict[str, str] = {}
        for name in own:
            is_clear = looks[_look(symbol(name))] == 1 and _array_of(symbol(name)) not in arrays
            self.own[name] = symbol(name) if is_clear else verbatim(name)
        self._taken = set(map(_look, self.own.values()))

    def _usual(self, name: str) -> str:
        return self._vocabulary[name].entry.printed or symbol(name)

    def built_in(self, name: str) -> str:
        """It is another than the usual one if the claim uses that for something of its own."""
        usual = self._usual(name)
        for choice in (usual, symbol(name)):
            if _look(choice) not in self._taken and _array_of(choice) not in self._own_arrays:
                return choice
        return rf"\tilde{{{usual}}}"
