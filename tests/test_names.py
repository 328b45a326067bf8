"""One word has one meaning across the package."""

import ast
from collections import defaultdict
from pathlib import Path

import verify

PACKAGE = Path(verify.__file__).parent


def test_each_class_has_a_name_of_its_own():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
