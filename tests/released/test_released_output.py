"""What a command writes keeps each released field, with its type and, where it is mathematics, its value.

New fields may appear, and so may new claims, hypotheses and files in the lists of those.
"""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
RECORDS = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in sorted((HERE / "json").glob("*.json"))}
RESUMED = [name for name in RECORDS if name.startswith("resumed-")]

WORDING = {"title", "scope", "reason", "note", "notes", "message", "toml", "lower_bound_source"}
#: How a result was reached. `steps` is a proof where it is a list.
WORKING = {"checks", "facts", "lemmas", "samples", "boxes"}
#: Null, an exact number or an enclosure, as the samples fall.
ANY_TYPE = {"least_slack"}
#: Claims that have left the catalogue. The changelog says what to use in their place.
WITHDRAWN = {"4.5-sharp"}


def assert_same_types(released, now, where):
    assert type(now) is type(released), where
    if isinstance(released, dict):
        for key in released:
            assert key in now, f"{where}.{key}"
            assert_same_types(released[key], now[key], f"{where}.{key}")
    elif isinstance(released, list) and released:
        for entry in now:
            assert_same_types(released[0], entry, f"{where}[]")


def assert_kept(released, now, where, searched=()):
    assert type(now) is type(released), where
    if isinstance(released, dict):
        assert_fields_kept(released, now, where, searched)
    elif isinstance(released, list):
        assert_entries_kept(released, now, where, searched)
    elif isinstance(released, float):
        assert now == pytest.approx(released, rel=1e-6, abs=1e-11), where
    else:
        assert now == released, where


def assert_fields_kept(released, now, where, searched):
    for key, value in released.items():
        assert key in now, f"{where}.{key}"
        is_proof = key == "steps" and isinstance(value, list)
        if is_proof or key in {*WORDING, *WORKING, *searched}:
            assert_same_types(value, now[key], f"{where}.{key}")
        elif key == "files":
            assert set(value) <= set(now[key])
        elif key not in ANY_TYPE:
            assert_kept(value, now[key], f"{where}.{key}", searched)


def name_of(entry):
    return entry.get("id", entry.get("text")) if isinstance(entry, dict) else None


def assert_entries_kept(released, now, where, searched):
    if all(map(name_of, released)) and all(map(name_of, now)):
        released = [entry for entry in released if name_of(entry) not in WITHDRAWN]
        by_name = {name_of(entry): entry for entry in now}
        assert [name_of(entry) for entry in released if name_of(entry) not in by_name] == [], where
        now = [by_name[name_of(entry)] for entry in released]
    assert len(now) == len(released), where
    for place, entry in enumerate(released):
        assert_kept(entry, now[place], f"{where}[{name_of(entry) or place}]", searched)


def assert_same_json(name, run):
    record = RECORDS[name]
    now = json.loads(run(f"{record['command']} --json", record["status"]))
    assert_kept(record["output"], now, name, record["searched"])


@pytest.mark.parametrize("name", [name for name in RECORDS if name not in RESUMED])
def test_the_json_of_a_command(name, run, stored):
    assert_same_json(name, run)


@pytest.mark.parametrize("name", RESUMED)
def test_a_checkpoint_is_resumed(name, run, stored):
    (finished,) = Path("checkpoints", name.removeprefix("resumed-")).rglob("0.npz")
    os.utime(finished, (0, 0))
    assert_same_json(name, run)
    assert finished.stat().st_mtime == 0, "the finished item was run again"
    assert finished.with_name("1.npz").exists(), "the run went on in another folder"


def columns(path):
    with path.open(newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    return {name: [number_or_text(row[place]) for row in rows] for place, name in enumerate(names)}


def number_or_text(cell):
    try:
        return float(cell)
    except ValueError:
        return cell


def arrays(path):
    with np.load(path) as archive:
        contents = {name: archive[name] for name in archive}
    plain = {}
    for name, array in contents.items():
        if name == "result":
            plain[name] = json.loads(array.item())
        elif array.dtype.kind == "f":
            plain[name] = np.where(np.isnan(array), None, array).tolist()
        else:
            plain[name] = array.tolist()
    return plain


@pytest.mark.parametrize(("suffix", "read"), [("csv", columns), ("npz", arrays)])
@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        ("simulate-orbit", "--out", "orbit"),
        ("simulate-ensemble", "--out", "ensemble"),
        ("simulate-ensemble", "--out-particles", "particles"),
        ("sweep", "--out", "sweep"),
    ],
)
def test_a_run_is_saved_as_the_release_saved_it(command, option, name, suffix, read, run, stored):
    run(f"{RECORDS[command]['command']} {option} now.{suffix}")
    released, now = read(Path(f"runs/{name}.{suffix}")), read(Path(f"now.{suffix}"))
    assert_kept(released, now, name)
    if suffix == "csv":
        assert list(now)[: len(released)] == list(released)
