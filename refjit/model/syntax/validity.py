"""Rejects what tree-sitter accepts and Ruby does not."""

from refjit.model.syntax.tree import Node

KEYWORDS = frozenset(
    "BEGIN END alias and begin break case class def defined? do else elsif end ensure false for if in module next nil "
    "not or redo rescue retry return self super then true undef unless until when while yield".split()
)


def check(root: Node) -> None:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.kind == "identifier" and node.role not in ("method", "name", "alias") and node.text in KEYWORDS:
            raise node.error(f"unexpected '{node.text}'")
        pending += reversed(node.children)
