"""A contract for import-linter: what a verdict trusts is closed under imports."""

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output

from tools.trusted import read_contracts


def within(module: str, packages: list[str]) -> bool:
    return any(module == package or module.startswith(package + ".") for package in packages)


class Closed(Contract):
    """The `trusted` modules, with all that is below them, import only each other and `may_import`.

    Each of the `gates` reads "importer -> package". It allows an import of untrusted code, whose results the importer
    checks. A name that matches nothing is an error, so that the manual's list cannot go stale.
    """

    trusted = fields.ListField(subfield=fields.StringField())
    #: The ids of other contracts, whose trusted modules these may import.
    may_import = fields.ListField(subfield=fields.StringField(), required=False)
    gates = fields.ListField(subfield=fields.StringField(), required=False)

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        own = [f"verify.{name}" for name in self.trusted]
        allowed = own + self._trusted_by_others()
        gates = [[f"verify.{name}" for name in gate.split(" -> ")] for gate in self.gates or []]
        faults = [f"{name} does not exist" for name in own if name not in graph.modules]
        used = []
        for importer in sorted(module for module in graph.modules if within(module, own)):
            for imported in sorted(graph.find_modules_directly_imported_by(importer)):
                if within(imported, allowed):
                    continue
                passed = [gate for gate in gates if importer == gate[0] and within(imported, gate[1:])]
                used += passed
                if not passed:
                    faults.append(f"{importer} imports {imported}, which is not trusted")
        faults += [f"nothing passes the gate {' -> '.join(gate)}" for gate in gates if gate not in used]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def _trusted_by_others(self) -> list[str]:
        contracts = {options.get("id"): options for options in read_contracts()}
        return [f"verify.{name}" for other in self.may_import or [] for name in contracts[other]["trusted"]]

    def render_broken_contract(self, check: ContractCheck) -> None:
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)
        output.print("\nTo trust a module, list it in pyproject.toml and run: python -m tools.trusted")
