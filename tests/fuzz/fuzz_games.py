"""Any text is a game that survives saving, or is refused in one line.

pip install atheris && python tests/fuzz/fuzz_games.py -max_total_time=60 -timeout=5
"""

import sys

import atheris

with atheris.instrument_imports(include=["verify"]):
    from verify.errors import InputError
    from verify.games.game import Game
    from verify.games.saving import as_json, as_nfg

# The first byte picks a start, so that every reader is reached at once.
STARTS = ["", "1,2\n", ",a,b\nc,1,2\n", "(1, 2);", "A = [", "[[", '{"payoffs": [', '{"A": [[1]], "labels": ']
STARTS += ['NFG 1 R "t" { "a" "b" } {', 'NFG 1 R "t" { "a" "b" } { 1 2 } { { "w" 1 2 }', "A\n1 2\n3 4\n"]


def one_input(data):
    text = STARTS[sum(data[:1]) % len(STARTS)] + data[1:].decode(errors="replace")
    try:
        game = Game.load(text + "\n", default="zero-sum")  # with a line end it is content, not a path
    except InputError as error:
        assert "\n" not in str(error)
        return
    if len(as_json(game)) < 1000:
        assert Game.load(as_json(game)).payoffs == Game.load(as_nfg(game)).payoffs == game.payoffs


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
