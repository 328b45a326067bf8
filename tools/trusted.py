"""Writes the manual's list of trusted code from the import contracts: `python -m tools.trusted`."""

import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "docs" / "verdicts.md"
BEGIN, END = "<!-- From pyproject.toml, by python -m tools.trusted -->", "<!-- End of the generated list -->"


def read_contracts() -> list[dict[str, Any]]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    return [contract for contract in settings["tool"]["importlinter"]["contracts"] if contract["type"] == "closed"]


def _path(module: str) -> str:
    path = module.replace(".", "/")
    return f"`{path}/`" if (ROOT / "verify" / path).is_dir() else f"`{path}.py`"


def table() -> str:
    lines = ["| For | Trusted, in `verify/` | Gates to untrusted code |", "|---|---|---|"]
    for contract in read_contracts():
        called = defaultdict(list)
        for gate in contract.get("gates", []):
            importer, imported = map(_path, gate.split(" -> "))
            called[importer].append(imported)
        gates = [f"{importer} calls {', '.join(imported)}" for importer, imported in called.items()]
        lines.append(f"| {contract['name']} | {', '.join(map(_path, contract['trusted']))} | {'; '.join(gates)} |")
    return "\n".join(lines)


def current_manual() -> str:
    before, rest = MANUAL.read_text(encoding="utf-8").split(BEGIN)
    _, after = rest.split(END)
    return f"{before}{BEGIN}\n\n{table()}\n\n{END}{after}"


if __name__ == "__main__":
    MANUAL.write_text(current_manual(), encoding="utf-8")
