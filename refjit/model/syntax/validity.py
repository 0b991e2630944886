"""Rejects what tree-sitter accepts and Ruby does not."""

import re
from enum import IntEnum

from refjit.model.syntax.tree import Node

KEYWORD = re.compile(
    r"BEGIN|END|alias|and|begin|break|case|class|def|defined\?|do|else|elsif|end|ensure|false|for|if|in|module|next"
    r"|nil|not|or|redo|rescue|retry|return|self|super|then|true|undef|unless|until|when|while|yield"
)
_JUMPS = ("return", "break", "next", "redo", "retry")
_VALUED_SEQUENCES = ("parenthesized_statements", "begin")
_CLAUSES = ("rescue", "else", "ensure")
_SEQUENCES = frozenset(
    {*_VALUED_SEQUENCES, "program", "body_statement", "block_body", "then", "else", "do", "ensure", "interpolation"}
    | {"begin_block", "end_block"}
)
_EQUALITIES = ("==", "!=", "===", "=~", "!~", "<=>")
_TAKES_OPERAND = ("binary", "element_reference", "conditional")
_OPEN_ENDED = ("assignment", "conditional", "rescue_modifier", "argument_list", "block_argument", "splat_argument")
_BINARY_AFTER_PREFIX = re.compile(rb"(not|defined\?)[ \t]*[-+]\s|!~")
_DEFINED_OF_NOTHING = re.compile(rb"defined\?\([\s;]*\)")
_SELF_CONTAINED = re.compile(rb"[-+]\d|(not|defined\?)\(")
_CONTINUED = re.compile(rb"[ \t]*(#.*)?\n(?>(\s|#.*)*)(?![])},;]|(end|then|when|in|else|elsif)\b|$)")
_OPERATOR_NAME = re.compile(r"[-+!~]@?|[*/%&|^`]|\*\*|<<|>>|[<>]=?|<=>|===?|[=!]~|!=|\[\]=?")
_SEPARATOR_ON_NEXT_LINE = re.compile(rb"[ \t]*\n\s*(,|=>)")

# Each kind of item has a letter, and a pattern gives the orders in which the letters may come.
_PARAMETERS = {
    "optional_parameter": "o",
    "splat_parameter": "*",
    "keyword_parameter": "k",
    "hash_splat_parameter": "h",
    "hash_splat_nil": "n",
    "block_parameter": "&",
    "forward_parameter": "!",
}
_ARGUMENTS = {"pair": "k", "hash_splat_argument": "k", "block_argument": "&", "forward_argument": "!"}
_ONE_REST = r"_*+\*?_*"
_ORDERS = {
    kind: (letters, re.compile(order))
    for kinds, letters, order in (
        (("method_parameters", "block_parameters", "lambda_parameters"), _PARAMETERS, r"_*+o*\*?_*(n|k*h?)&?"),
        (("destructured_parameter", "array_pattern"), _PARAMETERS, _ONE_REST),
        (("left_assignment_list", "destructured_left_assignment"), {"rest_assignment": "*"}, _ONE_REST),
        (("argument_list", "element_reference"), _ARGUMENTS, r"_*k*&?"),
        (("array", "hash"), _ARGUMENTS, r"_*k*"),
        (("pattern", "exceptions", "right_assignment_list"), _ARGUMENTS, r"_*"),
        (("begin", "body_statement"), {"rescue": "r", "else": "e", "ensure": "n"}, r"_*(r+e?)?n?"),
    )
    for kind in kinds
}


class Level(IntEnum):
    """The layers of Ruby's grammar. A construct may stand where its own or a later one is expected."""

    OPERAND = 0
    COMMAND = 1  # a call without parentheses
    EXPRESSION = 2  # `and`, `or`, `not`, and a lone pattern
    STATEMENT = 3


def check(root: Node, commands: set[int]) -> None:
    """`commands` holds the ends of the names that must be followed by an argument."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.kind in _ORDERS:
            _check_order(node)
        for child in node.children:
            _check_child(node, child)
            if child.end in commands and child.end < node.end and node.kind in _TAKES_OPERAND:
                raise node.source.error(child.end + 1, "syntax error: after a space this begins an argument")
        _check_form(node)
        pending += reversed(node.children)


def _check_order(node: Node) -> None:
    letters, order = _ORDERS[node.kind]
    items = [child for child in node.children if child.role not in ("locals", "block")]
    allowed = order.match("".join(letters.get(item.kind, "_") for item in items))
    if allowed and allowed.end() < len(items):
        raise items[allowed.end()].error("this is out of place")


def _check_child(parent: Node, child: Node) -> None:
    if child.kind == "identifier" and KEYWORD.fullmatch(child.text) and not _may_be_keyword(parent, child):
        raise child.error(f"unexpected '{child.text}'")
    if misplaced := _SEPARATOR_ON_NEXT_LINE.match(child.source.data, child.end):
        raise child.source.error(
            misplaced.start(1), f"syntax error: a line cannot start with '{misplaced[1].decode()}'"
        )
    if _chains(child):
        # Ruby lets some such chains through, when they are themselves operands.
        problem = f"{child.operator} does not chain"
        raise child.unsupported(problem) if parent.operator or parent.kind in _OPEN_ENDED else child.error(problem)
    if parent.kind in _SEQUENCES:
        return
    if child.children and _level(child) > _expected_level(parent, child):
        raise child.error("this needs parentheses here")
    if _needs_value(parent, child) and (jump := _void(child)):
        raise jump.error("void value expression")


def _chains(node: Node) -> bool:
    if node.kind == "range":
        return any(child.kind == "range" for child in node.children)
    return node.kind == "binary" and node.operator in _EQUALITIES and node["left"].operator in _EQUALITIES


def _may_be_keyword(parent: Node, name: Node) -> bool:
    if parent.kind == "call":
        return name.role == "method" and parent.get("receiver") is not None
    if parent.kind == "pair":
        return name.role == "value" and name.start == parent.start
    return parent.kind in ("alias", "undef", "setter") or (
        name.role == "name" and parent.kind in ("method", "singleton_method", "keyword_parameter")
    )


def _check_form(node: Node) -> None:
    match node.kind:
        case "call" if method := node.get("method"):
            _check_method_name(method)
            if _is_command(node):
                _check_braces(node)
        case "method" | "singleton_method":
            _check_definition(node["name"], node.get("body"))
        case "variable_reference_pattern" if node["name"].kind == "identifier" and not node["name"].variable:
            raise node.error(f"{node['name'].text}: no such local variable")
        case "simple_symbol" if node.text[1:2].isdigit() or node.text[1:] in ("&&", "||", "..", "..."):
            raise node.error("invalid symbol")
        case "simple_symbol" if node.source.data.startswith((b":&.", b":&&", b":||"), node.start):
            raise node.error("invalid symbol")  # CRuby reads the longer operator
        case "unary" | "defined" if _DEFINED_OF_NOTHING.match(node.source.data, node.start):
            raise node.error("defined? needs an expression")
        case "assignment" | "operator_assignment" if node["left"].kind == "element_reference":
            if any(index.kind in _ARGUMENTS for index in node["left"].children):
                raise node.error("an index that is assigned to takes neither keywords nor a block")
        case "unary" | "defined" if _BINARY_AFTER_PREFIX.match(node.source.data, node.start):
            raise node.error("a binary operator has no left side here")
        case "alternative_pattern" if captures := _captures(node):
            raise captures[0].error("variable capture in alternative pattern")
        case "in_clause" | "match_pattern" | "test_pattern":
            names = [capture.text for capture in _captures(node["pattern"])]
            if len(set(names)) < len(names):
                raise node["pattern"].error("duplicated variable name")
        case "pair" if node["value"].start == node.start and node["value"].text[-1] in "?!":
            raise node.error("this key needs a value")
        case "range" if node.get("end") is None and _CONTINUED.match(node.source.data, node.end):
            raise node.unsupported("a range that ends on a later line")
        case "chained_string" if any(child.text.startswith("%") for child in node.children[1:]):
            raise node.unsupported("% after a percent literal")
        case "block_parameters":
            for default in filter(None, (parameter.get("value") for parameter in node.children)):
                if _is_operation(default):
                    raise default.error("this needs parentheses here")
        case "case" if all(child.kind != "when" for child in node.children):
            raise node.error("a case needs a when")


def _is_operation(node: Node) -> bool:
    """A block's default cannot be one. A signed number is a literal, and `not(x)` and `defined?(x)` are like calls."""
    if node.kind in ("unary", "defined"):
        return not _SELF_CONTAINED.match(node.source.data, node.start)
    return node.kind in ("binary", "conditional", "range", "assignment", "operator_assignment")


def _check_braces(command: Node) -> None:
    listed, block = command["arguments"], command.get("block")
    if listed.source.data[listed.start] == ord("{"):
        raise listed.unsupported("a block that reads like a Hash")
    if block and block.kind == "block" and listed.children[-1].kind != "parenthesized_statements":
        raise block.error("a { block needs parentheses around the arguments")


def _check_definition(name: Node, body: Node | None) -> None:
    _check_method_name(name)
    if re.fullmatch(r"_[1-9]", name.text):
        raise name.error(f"{name.text} is reserved for numbered parameters")
    if body and body.kind != "body_statement" and (name.kind == "setter" or name.text == "[]="):
        raise name.error("a setter cannot be an endless method")


def _check_method_name(name: Node) -> None:
    if name.kind not in ("identifier", "constant", "setter", "super") and not _OPERATOR_NAME.fullmatch(name.text):
        raise name.error("this is not the name of a method")


def _captures(pattern: Node) -> list[Node]:
    if pattern.kind == "identifier":
        return [] if pattern.text.startswith("_") else [pattern]
    if pattern.kind.endswith(("_pattern", "_parameter")) and not pattern.kind.endswith("reference_pattern"):
        return [capture for child in pattern.children for capture in _captures(child)]
    return []


def _is_command(node: Node) -> bool:
    listed = node.get("arguments") if node.kind == "call" else node.children[0] if node.children else None
    if listed is None or not listed.children:
        return False
    return listed.start == listed.children[0].start or node.source.data[listed.start - 1] in b" \t"


def _level(node: Node) -> Level:
    match node.kind:
        case "call" | "yield":
            return Level.COMMAND if _is_command(node) else Level.OPERAND
        case "binary" if node.operator in ("and", "or"):
            return Level.EXPRESSION
        case "match_pattern" | "test_pattern":
            return Level.EXPRESSION
        case "unary" if node.operator == "not":
            return Level.OPERAND if node.source.data.startswith(b"not(", node.start) else Level.EXPRESSION
        case "unary" if node.operator == "!" and _level(node["operand"]):
            return Level.EXPRESSION
        case "assignment" | "operator_assignment":
            right = node["right"]["body"] if node["right"].kind == "rescue_modifier" else node["right"]
            return Level.STATEMENT if _assigns_several(node) or _level(right) else Level.OPERAND
    return Level.OPERAND


def _assigns_several(node: Node) -> bool:
    return any(side.kind.endswith(("assignment_list", "splat_argument")) for side in node.children)


def _expected_level(parent: Node, child: Node) -> Level:
    if child.role == "right" and parent.kind.endswith("assignment"):
        return Level.STATEMENT if child.kind.endswith("assignment") or child.operator == "not" else Level.COMMAND
    if child.role in ("body", "handler"):
        return Level.STATEMENT
    assigns_one = child.kind == "operator_assignment" or (child.role == "left" and child.kind == "assignment")
    if parent.operator in ("and", "or", "not") and assigns_one and not _assigns_several(child):
        return Level.STATEMENT
    if parent.kind in ("superclass", "in", "case", "case_match", "singleton_class", "expression_reference_pattern"):
        return Level.EXPRESSION
    if parent.operator in ("and", "or", "not") or (child.role == "condition" and parent.kind != "conditional"):
        return Level.EXPRESSION
    alone = len(parent.children) == {"argument_list": 1, "element_reference": 2}.get(parent.kind)
    if (alone or parent.operator == "!") and child.operator == "not":
        return Level.EXPRESSION
    if (alone and child.role is None) or parent.operator == "!" or _has_do_block(child):
        return Level.COMMAND
    return Level.OPERAND


def _has_do_block(node: Node) -> bool:
    return node.kind == "call" and node.children[-1].kind == "do_block"


def _needs_value(parent: Node, child: Node) -> bool:
    if child.role in ("body", "consequence", "alternative", "handler") or parent.kind == "defined":
        return False
    if child.kind in _SEQUENCES:
        return child.kind in _VALUED_SEQUENCES
    return not (child.role == "right" and parent.operator in ("&&", "||", "and", "or"))


def _void(node: Node) -> Node | None:
    """The jump that keeps the node from ever having a value, as far as Ruby looks for one."""
    while node.kind in ("if", "elsif", "unless", "conditional"):
        first, second = node.get("consequence"), node.get("alternative")
        if not (first and second and _void(first)):
            return None
        node = second
    if node.kind in (*_JUMPS, "match_pattern"):
        return node
    if node.kind not in _SEQUENCES:
        return None
    clauses = {child.kind: child for child in node.children if child.kind in _CLAUSES}
    if "ensure" in clauses and (jump := _void(clauses["ensure"])):
        return jump
    if not all((body := child.get("body")) and _void(body) for child in node.children if child.kind == "rescue"):
        return None
    ends = [child for child in node.children if child.kind not in _CLAUSES][-1:]
    return next(filter(None, map(_void, [clauses["else"]] if "else" in clauses else ends)), None)
