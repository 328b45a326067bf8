import numba
import pytest

from verify.simulation.cache import compiled


def answer(x):
    return x + 0x1234567


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[: len(data) // 2]),
        ("nbc", lambda data: b"rubbish"),
        ("nbc", lambda data: data.replace(b"\x67\x45\x23\x01", b"\x68\x45\x23\x01").replace(b"ELF", b"ELG")),
    ],
)
def test_a_damaged_entry_is_compiled_again_and_mended(suffix, damage, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled(answer)(0)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        loop = compiled(answer)
        assert loop(0) == 0x1234567 and loop.stats.cache_hits.total() == hits
