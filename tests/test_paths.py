import os
import shlex
import stat
from pathlib import Path

import pytest
from typer.testing import CliRunner

import verify
from verify import InputError, paths
from verify.cli import app

FILES = {
    "c.toml": 'variables = ["a"]\nclaim = "a^2 >= 1"\n',
    "g.csv": "1,0\n0,1\n",
    "g.json": '{"A": [[1, 0], [0, 1]], "B": [[1, 0], [0, 1]]}',
    "s.csv": "0,1,2\n2,1,0\n",
    "locked.csv": "mine",
    "locked.json": "mine",
    "d/0.npz": "mine",
    "d/c-step1-0123456789ab.smt2": 'variables = ["a"]\nclaim = "a^2 >= 0"\n',
}
LAW = "--square 1 --steps 1e11"  # the refusal must come before the work


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("d")
    os.mkdir("shut", 0o555)
    os.mkdir("folder.csv")
    for name, text in FILES.items():
        Path(name).write_text(text)
    os.chmod("locked.csv", 0o444)
    os.chmod("locked.json", 0o444)
    os.symlink("g.csv", "soft.csv")
    os.symlink("g.json", "soft.png")
    os.symlink("new.csv", "dangling.csv")
    os.symlink("loop.csv", "loop.csv")
    os.link("g.csv", "hard.csv")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("check c.toml --certificate c.toml", "replace the input"),
        ("check c.toml --certificate d/../c.toml", "replace the input"),
        ("check d/c-step1-0123456789ab.smt2 --smtlib d", "replace the input"),
        ("theorem 4.2 --game g.json --certificate ./g.json", "replace the input"),
        ("bound --game g.json --eps 1 --certificate g.json", "replace the input"),
        ("game g.json --save g.json", "replace the input"),
        ("game g.json --certificate soft.png", "replace the input"),
        ("play --game g.json --steps 1e10 --plot soft.png", "replace the input"),
        ("ogda --game g.json --plot soft.png", "replace the input"),
        (f"simulate --game g.csv --as zero-sum {LAW} --out g.csv", "replace the input"),
        (f"simulate --game g.csv --as zero-sum {LAW} --out soft.csv", "replace the input"),
        (f"simulate --game soft.csv --as zero-sum {LAW} --out hard.csv", "replace the input"),
        (f"simulate --game d/0.npz {LAW} --checkpoint d", "replace the input"),
        ("simulate --game figure-2 --start s.csv --out-particles s.csv", "replace the input"),
        (f"simulate --game figure-2 {LAW} --perturbations s.csv --out s.csv", "replace the input"),
        (f"sweep --game figure-2 --game g.csv {LAW} --out g.csv", "replace the input"),
        ("game g.json --save a.json --certificate ./a.json", "share one name"),
        ("check c.toml --certificate a --smtlib a/b", "share one name"),
        ("check c.toml --samples 9 --checkpoint a --smtlib a", "share one name"),
        (f"simulate --game figure-2 {LAW} --out new.csv --out-particles dangling.csv", "share one name"),
        (f"simulate --game figure-2 {LAW} --plot a.png --plot-simplex a.png", "share one name"),
        (f"simulate --game figure-2 {LAW} --out d/7.npz --checkpoint d", "share one name"),
        (f"simulate --game figure-2 {LAW} --out locked.csv", "write-protected"),
        ("game g.json --certificate a.json --save locked.json", "write-protected"),
        (f"simulate --game figure-2 {LAW} --plot shut/a.png", "write-protected"),
        (f"simulate --game figure-2 {LAW} --checkpoint shut/a/b", "write-protected"),
        ("report 4.7 --out shut", "write-protected"),
        ("theorem 4.7 --smtlib shut", "write-protected"),
        ("theorem 4.7 --smtlib g.csv", "writable folder"),
        ("theorem 4.7 --smtlib g.csv/a", "Not a directory"),
        ("theorem 4.9 --certificate missing/a.json", "does not exist"),
        ("theorem 4.9 --certificate missing/", "a file is meant"),
        (f"sweep --game figure-2 {LAW} --out folder.csv", "a file is meant"),
        (f"sweep --game figure-2 {LAW} --out loop.csv", "symbolic links"),
        (f"theorem 4.9 --certificate {'a' * 300}", "too long"),
        ("game g.json --certificate a.json --save a.txt", ".nfg or .json"),
    ],
)
def test_a_bad_output_is_refused_and_nothing_changes(command, cause):
    before = contents()
    with pytest.raises(InputError, match=cause) as refusal:
        CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert "\n" not in str(refusal.value) and contents() == before


def test_a_result_is_not_saved_over_what_it_read(tmp_path, monkeypatch):
    run = verify.simulate("figure-2", steps=1, start="s.csv")
    orbit = verify.simulate("g.csv", kind="zero-sum", steps=1, start="0,0;0,1")
    table = verify.sweep(["g.csv"], kind="zero-sum", steps=1, square=1, particles=2)
    monkeypatch.chdir("d")
    read = {run.save: "s.csv", run.save_particles: "s.csv", orbit.save: "g.csv", table.save: "g.csv"}
    for save, name in read.items():
        with pytest.raises(InputError, match="replace the input"):
            save(f"../{name}")
        assert (tmp_path / name).read_text() == FILES[name]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="replace the input"):
        verify.game("g.json", save="~/g.json")


def test_a_report_keeps_an_input_or_a_protected_page_that_it_wrote_earlier():
    verify.report("c.toml", out=".")
    before = contents()
    with pytest.raises(InputError, match="replace the input"):
        verify.report(["c.toml", "c-statement.toml"], out=".")
    os.chmod("c.html", 0o444)
    with pytest.raises(InputError, match="write-protected"):
        verify.report("c.toml", out=".", seed=1)
    assert contents() == before


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_whole(fault):
    before = contents()
    with pytest.raises((InputError, KeyboardInterrupt)), paths.writing("g.csv") as file:
        file.write(b"half")
        raise fault
    assert contents() == before


def test_a_replaced_file_keeps_its_link_and_its_permissions():
    os.chmod("g.csv", 0o600)
    paths.write("soft.csv", b"new")
    assert os.readlink("soft.csv") == "g.csv" and Path("g.csv").read_bytes() == b"new"
    assert stat.S_IMODE(os.stat("g.csv").st_mode) == 0o600


def test_a_pipe_is_written_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        paths.write("pipe", b"text")
        assert reader.read() == b"text" and Path("pipe").is_fifo()
