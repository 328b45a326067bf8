"""Games from names, literals, text, other libraries and binary files."""

import datetime
import io
import json
import zipfile
from fractions import Fraction as F
from types import SimpleNamespace

import nashpy
import numpy as np
import openpyxl
import pandas
import pytest
import scipy.io
import scipy.sparse
import sympy

from verify import Game, InputError
from verify.games.readers import binary, sources
from verify.games.saving import save

A = ((F(1, 2), F(-1), F(2)), (F(3), F(0), F(-5, 2)))
FLOATS = [[0.5, -1, 2], [3, 0, -2.5]]
DILEMMA = Game.bimatrix([[3, 0], [5, 1]], [[3, 5], [0, 1]])


@pytest.fixture
def read(tmp_path):
    def from_file(content, name="game.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Game.load(tmp_path / name, default="zero-sum")

    return from_file


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1,2\n3,0,-2.5\n",
        "\ufeff0.5,-1,2\r\n3,0,-2.5",
        "0.5,-1,2\r3,0,-2.5\r",
        "0.5,-1,2\r\r\n3,0,-2.5\r\r\n",
        "1/2, −1, +2\n3, 0, –5/2\n",
        '"0.5","-1","2"\n"3","0","-2.5"\n',
        "0,5;-1;2\n3;0;-2,5\n",
        "sep=;\n0,5;-1;2;\n3;0;-2,5;\n;;;\n",
        '"0,5",-1,2\n3,0,"-2,5"\n',
        "0,5\t-1\t2\n3\t0\t-2,5\n",
        "# from savetxt\n5.000000000000000000e-01 -1.0e+00 2.0e+00\n3.0e+00 0.0e+00 -2.5e+00\n",
        "   0.5000  -1.0000   2.0000\n   3.0000 \t      0  -2.5000\n",
        "0.5 -1 2;\n3 0 -2.5;\n",
        "0.5 -1 2; 3 0 -2.5",
        ",L,C,R\nU,0.5,-1,2\nD,3,0,-2.5\n",
        ",L,C,R\n1,0.5,-1,2\n2,3,0,-2.5\n",
        "L,C,R\n0.5,-1,2\n3,0,-2.5\n",
        "My game, 2nd try; final,,,\n,,,\nRow \\ Column,s1,s2,s3\nZoë,0.5,-1,2\n\nD,3,0,-2.5\n\nSource: a book\n",
        ",,,\n,0.5,-1,2\n,3,0,-2.5\n",
        "Game 1\n      L  C  R\ngo up 0.5 -1 2\ndown  3  0 -2.5\n",
        "| | L | C | R |\n|---|---|---|---|\n| U | 0.5 | -1 | 2 |\n| D | 3 | 0 | -2.5 |\n",
        "\\begin{pmatrix}\n0.5 & -1 & 2 \\\\\n3 & 0 & -2.5\n\\end{pmatrix}\n",
        "[[0.5, -1, 2], [3, 0, -2.5]]",
        '[\n [\n  "1/2",\n  -1,\n  2\n ],\n [\n  3,\n  0,\n  -2.5\n ]\n]',
        "[[ 0.5 -1.\n   2. ]\n [ 3.   0.  -2.5]]",
        "import numpy as np\nA = np.array([[0.5, -1, 2],\n  [3, 0, -2.5]], dtype=float)",
        "((1/2, -1, 2), (3, 0, -5 / 2))",
        "{{1/2, -1, 2}, {3, 0, -5/2}}",
        "% payoffs\nA = [0.5 -1 2; 3 0 -2.5];\n",
        "M = [\n  0.5, -1, ...\n 2\n  3, 0, -2.5\n];",
        "A =\n\n    0.5000   -1.0000    2.0000\n    3.0000         0   -2.5000\n",
        '{"A": [[0.5, -1, 2], [3, 0, -2.5]], "x": ["1/2", "1/2"]}',
        '{"payoffs": [["1/2", -1, 2], [3, 0, -2.5]]}',
    ],
)
def test_one_matrix(read, text):
    assert read(text) == Game.zero_sum(A)


@pytest.mark.parametrize(
    "text",
    [
        "3,0\n5,1\n\n3,5\n0,1\n",
        "3,0\n\n5,1\n\n\n\n3,5\n\n0,1\n",
        "3,0\n5,1\n# B\n3,5\n0,1\n",
        "# B\n3,5\n0,1\n# A\n3,0\n5,1\n",
        "A\n3 0\n5 1\nB\n3 5\n0 1\n",
        "Player 2\n3 5\n0 1\n\nPlayer 1\n3 0\n5 1\n",
        "B\n,C,D\nC,3,5\nD,0,1\n\nA\n,C,D\nC,3,0\nD,5,1\n",
        "B,C,D\nC,3,5\nD,0,1\n\nA,C,D\nC,3,0\nD,5,1\n",
        "3,0,,3,5\n5,1,,0,1\n",
        "B,,,A,\n3,5,,3,0\n0,1,,5,1\n",
        ",C,D,,,C,D\nC,3,0,,C,3,5\nD,5,1,,D,0,1\n",
        "(3, 3),(0, 5)\n(5, 0),(1, 1)\n",
        ',C,D\nC,"(3, 3)","(0,5)"\nD,"(5, 0)","(1, 1)"\n',
        "(3, 3) (0, 5)\n(5, 0) (1, 1)\n",
        "(3,0; 3);(0; 5)\n(5; 0);(1; 1)\n",
        "3, 3\t0, 5\n5, 0\t1, 1\n",
        "[[[3, 0], [5, 1]], [[3, 5], [0, 1]]]",
        "[[3, 0], [5, 1]]; [[3, 5], [0, 1]]",
        "[[(3, 3), (0, 5)], [(5, 0), (1, 1)]]",
        "[(3,3) (0,5); (5,0) (1,1)]",
        "B = [3 5; 0 1];\nA = [3 0; 5 1];",
        '{"A": [[3, 0], [5, 1]], "B": [[3, 5], [0, 1]]}',
        '{"kind": "bimatrix", "payoffs": [[["3", "0"], ["5", "1"]], [["3", "5"], ["0", "1"]]], "c": "1", "s": null}',
    ],
)
def test_two_matrices(read, text):
    assert read(text) == DILEMMA


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no payoffs"),
        ("1,2,3\n4,5\n", "ragged payoffs: line 2 has 2 entries"),
        ("1,2\n3,nan\n", "line 2, column 2: .*finite"),
        ("nan,nan\n1,2\n3,4\n", "line 1, column 1"),
        ("NA,1,2\nNA,3,4\n", "line 1, column 1"),
        ("#DIV/0!,1\n1,2\n3,4\n", "line 1, column 1"),
        ("1,2\nx,4\n", "line 2, column 1"),
        ("x,2\n3,4\n", "line 1"),
        ("1,2\n3,4\nx,y\n", "line 3"),
        ("a,1,2\nb,3,4\nc,,\n", "line 3"),
        ("1,2\nx,y\n3,4\n", "single rows"),
        ("1,,3\n4,5,6\n", "missing"),
        (",L,C,R\nU,1,2,\nD,3,4,\n", "headed 'R' but has no payoffs"),
        (",0,1\n0,3,4\n1,5,6\n", "numeric labels"),
        (",1,2\nU,3,4\nD,5,6\n", "numeric labels"),
        ("row/col,1,2\nU,3,4\nD,5,6\n", "numeric labels"),
        ("row/col,1,2\n1,3,4\n2,5,6\n", "numeric labels"),
        ("id,L,R\n1,3,4\n2,5,6\n", "numeric labels"),
        ("0,1,2\n0,1,-1\n-1,0,1\n1,-1,0\n", "numeric labels"),
        ("   0  1\n0  3  4\n1  5  6\n", "ragged"),
        ('"1,000",2\n3,4\n', "thousands"),
        ("1,000;2\n3;4\n", "thousands"),
        ("1.000;2\n3;4\n", "thousands"),
        ("1,000,2\n3,000,4\n", "thousands"),
        ('"1,234.5",2\n3,4\n', "thousands"),
        ("[[1,000, 2], [3,000, 4]]", "thousands"),
        ("0,5;1.5\n1;2\n", "ambiguous"),
        ("3,3 0,5\n5,0 1,1\n", "decimal or a pair"),
        ("0,5;1,5", "decimal commas"),
        ("(1, 2),3\n(4, 5),(6, 7)\n", "must be a pair"),
        ("1,2,3,4\n5,6,7,8\n\n1,2,3,4\n5,6,7,8\n", "one square matrix or two"),
        ("1,2\n3,4\n\n5,6\n", "two of one size"),
        (",C,D\nC,3,0\nD,5,1\n\n,D,C\nC,5,3\nD,1,0\n", "label their actions differently"),
        ("row,col,u,v\nC,C,3,3\nC,D,0,5\nD,C,5,0\nD,D,1,1\n", "twice"),
        (",L,R\nU,1,2\nD,3,4\nTotal,4,6\n", "summary"),
        ("1e999999999,1\n1,1\n", "exponent"),
        ("1/0,1\n1,1\n", "divides by zero"),
        ("[[1, 2], [3, 4]", "never closed"),
        ("[[1, , 2], [3, 4]]", "missing"),
        ("[1 - 1; 2 - 2]", "finite number"),
        ("[1 2; 3 4]'", "unexpected"),
        ("[[9^9^9^9, 1], [1, 1]]", "finite number"),
        ("[" * 10_000, "nest"),
        ('{"payoffs": ' + "[" * 10_000, "nest"),
        ('{"A": [[1]], "A": [[2]]}', "twice"),
        ('{"A": [[1, 2]], "Bb": [[2, 1]]}', "names here"),
        ('{"A": [[1, true]]}', "must be a number"),
        ('{"A": [[1, NaN]]}', "finite"),
        ('{"format": 2, "A": [[1]]}', "format"),
        ('{"kind": "zero-sum", "A": [[1, 2]], "B": [[1, 2]]}', "cannot be read as zero-sum"),
        ('EFG 2 R "t"', "extensive form"),
        ("1,2\n3,4\n".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_doubtful_text_is_refused_in_one_line(read, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(text)
    assert "\n" not in str(refusal.value)


def test_other_cells_settle_a_comma(read):
    assert read("1,250;0,5\n1;2\n").A[0] == (F(5, 4), F(1, 2))


def test_a_title_over_the_second_column_is_no_corner(read):
    assert read(",Player two\n1,2\n3,4\n").A == ((1, 2), (3, 4))


def test_labels_are_kept(read):
    assert read(",L,R\nU,1,2\nD,3,4\n").labels == (("U", "D"), ("L", "R"))


def test_decimals_are_exact_from_a_file_and_from_floats(read):
    for game in (read("(0.1, 0.7),(0.3, 0.5)\n"), Game.load([[(0.1, 0.7), (0.3, 0.5)]])):
        assert game.kind == "zero-sum" and game.A[0][1] + game.B[0][1] == F(4, 5)
    assert read('{"A": [[0.10000000000000000000001]]}').A[0][0] == F(1, 10) + F(1, 10**23)


@pytest.mark.parametrize(
    "source",
    [
        FLOATS,
        "1/2,-1,2;3,0,-5/2",
        "[[1/2,-1,2],[3,0,-5/2]]",
        "0.5 -1 2\n3 0 -2.5",
        {"A": FLOATS},
        np.array(FLOATS, dtype=np.float32),
        sympy.Matrix(A),
        scipy.sparse.csr_array(FLOATS),
        pandas.DataFrame(FLOATS),
        pandas.DataFrame([["U", *FLOATS[0]], ["D", *FLOATS[1]]]),
        pandas.read_csv(io.StringIO(pandas.DataFrame(FLOATS).to_csv())),
        nashpy.Game(np.array(FLOATS)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_values(source):
    assert Game.load(source, "zero-sum") == Game.zero_sum(A)


def test_games_of_other_libraries():
    arrays = [np.array(M) for M in DILEMMA.payoffs]
    like_pygambit = SimpleNamespace(to_arrays=lambda: arrays, players=["Row", "Column"], title="Dilemma")
    assert (
        Game.load(like_pygambit)
        == Game.load(nashpy.Game(*arrays))
        == Game.load(list(map(pandas.DataFrame, arrays)))
        == DILEMMA
    )
    assert Game.load(nashpy.Game(np.array([[3, 0], [1, 2]], dtype=np.uint8))).B[0][0] == -3


def test_a_frame_that_lost_its_first_row_is_refused():
    with pytest.raises(InputError, match="header=None"):
        Game.load(pandas.read_csv(io.StringIO("1,-1\n-1,1\n")), "zero-sum")


def test_numpy_and_matlab_files(tmp_path):
    first, second = (np.array(M, dtype=int) for M in DILEMMA.payoffs)
    np.save(tmp_path / "one.npy", FLOATS)
    np.save(tmp_path / "two.npy", [first, second])
    np.savez(tmp_path / "named.npz", B=second, A=first)
    np.savez(tmp_path / "unnamed.npz", first, second)
    scipy.io.savemat(tmp_path / "two.mat", {"A": first, "B": second, "n": 2})
    assert Game.load(tmp_path / "one.npy", "zero-sum").A == A
    assert {Game.load(tmp_path / name) for name in ("two.npy", "named.npz", "unnamed.npz", "two.mat")} == {DILEMMA}


def test_numpy_files_are_neither_unpickled_nor_trusted(read):
    pickled, huge = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array(A, dtype=object))
    np.lib.format.write_array_header_1_0(huge, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    for stream, cause in ((pickled, "Object arrays"), (huge, "at most")):
        with pytest.raises(InputError, match=cause):
            read(stream.getvalue(), "game.npy")


def test_workbooks(read):
    rows = [["A title"], [], [None, "L", "C", "R"], ["U", "1/2", -1, 2], ["D", 3, 0, -2.5]]
    assert read(workbook(notes=[["about"]], game=rows), "game.xlsx").A == A
    assert read(workbook(B=[[3, 5], [0, 1]], A=[[3, 0], [5, 1]]), "game.xlsx") == DILEMMA


@pytest.mark.parametrize(
    "sheets, cause",
    [
        ({"one": [[1, 2]], "other": [[3, 4]]}, "all hold numbers"),
        ({"one": [["L", "C", "R"], [1, 2], [3, 4]]}, "has no payoffs"),
        ({"one": [[1, 2], [3, 4], ["=A1", "=B1"]]}, "no saved value"),
        ({"one": [[datetime.date(2020, 1, 2), 2], [datetime.date(2020, 1, 3), 4]]}, "is a date"),
    ],
)
def test_doubtful_workbooks(read, sheets, cause):
    with pytest.raises(InputError, match=cause):
        read(workbook(**sheets), "game.xlsx")


@pytest.mark.parametrize("suffix", [".xlsx", ".npy", ".npz", ".mat"])
def test_damaged_binary_files(read, suffix):
    with pytest.raises(InputError, match="cannot be read as"):
        read("1,2\n3,4\n", "game" + suffix)


def test_size_limits(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    monkeypatch.setattr(binary, "MAX_UNPACKED_BYTES", 5000)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("A.npy", bytes(6000))
    with pytest.raises(InputError, match="unpacks"):
        read(stream.getvalue(), "game.npz")
    with pytest.raises(InputError, match="larger than the limit"):
        read("1,2\n" * 300)


def test_classes():
    lone = [[1, 2], [3, 4]]
    assert Game.load(lone, "coordination", "zero-sum").kind == "coordination"
    assert Game.load("matching-pennies", default="one-population").kind == "zero-sum"
    assert Game.load("matching-pennies", "one-population").shape == (2,)
    assert Game.load("Rock Paper Scissors", default="zero-sum").shape == (3, 3)
    assert Game.load("renault-2x3", default="one-population").kind == "coordination"
    assert Game.load("renault-3x3", default="zero-sum").kind == "bimatrix"
    assert Game.load(DILEMMA, default="one-population") is DILEMMA
    assert Game.load(DILEMMA, "one-population") == Game.one_population(DILEMMA.A)


@pytest.mark.parametrize(
    "source, kind, cause",
    [
        ([[1, 2], [3, 4]], None, "kind="),
        ([[1, 2], [3, 4]], "bimatrix", "two matrices"),
        ([[1, 2]], "one-population", "square"),
        (DILEMMA, "zero-sum", "cannot be read as"),
        ("renault-3x3", "one-population", "symmetric"),
        ("matching-penies", None, "did you mean 'matching-pennies'"),
        ("absent.csv", None, "no game or file"),
        (".", None, "cannot read"),
        (7, None, "not int"),
    ],
)
def test_bad_sources(source, kind, cause):
    with pytest.raises(InputError, match=cause):
        Game.load(source, kind)


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(b"3,0\n5,1\n\n3,5\n0,1\n")))
    assert Game.load("-") == DILEMMA


@pytest.mark.parametrize("game", [DILEMMA, Game.load("figure-2"), Game.from_payoffs(np.arange(36).reshape(3, 2, 3, 2))])
def test_json_keeps_the_game_and_its_class(tmp_path, game):
    save(game, tmp_path / "game.json")
    assert Game.load(tmp_path / "game.json", default="zero-sum") == Game.load(json.dumps(game.to_json())) == game


def test_saving_to_a_bad_place(tmp_path):
    for path, cause in ((tmp_path / "game.csv", ".nfg or .json"), (tmp_path / "absent" / "game.nfg", "cannot write")):
        with pytest.raises(InputError, match=cause):
            save(DILEMMA, path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("second_note", ["checked in 2024", ""])
def test_a_last_column_headed_as_notes_is_passed_over(second_note):
    game = Game.load(f",Left,Right,Notes\nTop,1,2,dominated\nBottom,3,4,{second_note}\n", "zero-sum")
    assert game.A == ((1, 2), (3, 4)) and game.labels == (("Top", "Bottom"), ("Left", "Right"))


def test_any_other_last_column_of_text_is_refused():
    with pytest.raises(InputError, match="column 3 holds only text"):
        Game.load("Left,Middle,Right\n1,2,a\n3,4,b\n", "zero-sum")
