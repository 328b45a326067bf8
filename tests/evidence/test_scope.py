"""What a piece of evidence covers."""

from dataclasses import replace

from verify.evidence.scope import Scope, merged

ASKED = Scope(("zero-sum",), rule="mwu")


def test_only_scopes_that_differ_in_their_class_alone_are_merged():
    other, narrower = replace(ASKED, kinds=("coordination",)), replace(ASKED, kinds=("bimatrix",), sizes=(2, 3))
    assert [scope.kinds for scope in merged([ASKED, narrower, other])] == [("zero-sum", "coordination"), ("bimatrix",)]
