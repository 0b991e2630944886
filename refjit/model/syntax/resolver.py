"""Which names are locals. Ruby decides that in reading order, which is not the order in which code is emitted."""

import re
from collections.abc import Sequence

from refjit.model.bytecode import TOP_LEVELS, FunctionKind
from refjit.model.errors import LimitReached, RefjitError
from refjit.model.syntax.regexps import capture_names
from refjit.model.syntax.scopes import LocalTable, Variable
from refjit.model.syntax.tree import Effect, Node
from refjit.model.syntax.validity import KEYWORD

MAX_NESTING = 200

_OWN_EFFECTS = {
    "redo": Effect.REDOES,
    "retry": Effect.RETRIES,
    "ensure": Effect.ENSURES,
    **dict.fromkeys(("integer", "float", "nil", "true", "false", "self", "simple_symbol", "hash_key_symbol"), 0),
    **dict.fromkeys(("identifier", "instance_variable", "global_variable", "string", "string_content"), 0),
    **dict.fromkeys(("escape_sequence", "array", "argument_list", "pair", "parenthesized_statements"), 0),
}
_ANONYMOUS = {"splat": "%*", "hash_splat": "%**", "block": "%&"}
_TARGET_LISTS = ("left_assignment_list", "destructured_left_assignment", "rest_assignment", "exception_variable")
_EVALS = ("eval", "instance_eval", "class_eval", "module_eval")
_NUMBERED = re.compile(r"_[1-9]")

# Neither a link of a chain, such as `a + b + c` or `elsif`, nor a mere part of a construct counts as nesting.
_CHAIN_ROLES = ("left", "receiver", "object", "scope")
_PARTS = frozenset(
    {"argument_list", "block", "block_body", "body_statement", "do", "do_block", "else", "elsif", "ensure"}
    | {"in_clause", "interpolation", "pair", "program", "rescue", "then", "when"}
)


class Resolver:
    """Sets `variable`, `scope` and `effects` on nodes. The tree may be a misreading, so errors wait in `errors`."""

    def __init__(self, root: Node, scope: LocalTable) -> None:
        self.errors: list[RefjitError] = []
        self.words: dict[int, bool] = {}  # by where it ends, whether a name in an expression is a local
        self._scope = root.scope = scope
        self._scopes = [scope]
        self._nesting = 0
        self._mentions_binding = False
        self._visit(root)
        for each in self._scopes:
            each.reflected |= each.has_blocks and self._mentions_binding  # Proc#binding can be called anywhere
            for slot, variable in enumerate(each.slots()):
                variable.slot = slot

    def _visit(self, node: Node) -> None:
        nests = bool(node.children) and node.kind not in _PARTS and node.role not in _CHAIN_ROLES
        self._nesting += nests
        if self._nesting > MAX_NESTING:
            raise LimitReached(f"nesting is over the limit of {MAX_NESTING} levels", node.position)
        for child in node.children:
            if child.role == "condition" or node.operator in ("!", "not"):
                self._mark_flip_flops(child)
        match node.kind:
            case "identifier":
                self._read(node)
            case "constant" | "super" | "yield" if not node.children:
                self.words[node.end] = False
            case "simple_symbol" | "string_content":
                self._note_reflection(node.text.removeprefix(":"))
            case "call":
                self._call(node)
            case "assignment" | "operator_assignment":
                self._assign(node.children[0])
                self._visit_all(node.children[1:])
            case "exception_variable":
                self._assign(node)
            case "splat_argument" | "hash_splat_argument" | "block_argument":
                self._pass_on(node)
            case "method" | "singleton_method":
                self._open(node, LocalTable(FunctionKind.METHOD), outside=("object",))
            case "class" | "module" | "singleton_class":
                self._open(node, LocalTable(FunctionKind.BODY), outside=("name", "superclass", "value"))
            case "block" | "do_block":
                self._open(node, LocalTable(FunctionKind.BLOCK, self._scope))
            case "for":
                self._for(node)
            case "in_clause" | "match_pattern" | "test_pattern":
                for child in node.children:
                    self._pattern(child) if child.role == "pattern" else self._visit(child)
            case "binary" if node.operator == "=~" and node.children[0].kind == "regex":
                self._visit_all(node.children)
                self._declare_captures(node.children[0])
            case "alias" | "undef":
                self._visit_all([child for child in node.children if child.kind != "identifier"])
            case _:
                self._visit_all(node.children)
        self._nesting -= nests
        self._sum_effects(node)

    def _mark_flip_flops(self, condition: Node) -> None:
        """A range in a condition is a flip-flop, whose state is a hidden local of the whole method."""
        if condition.kind == "range" and len(condition.children) == 2:
            home = self._scope.home
            condition.kind = "flip_flop"
            condition.variable = home.declare(f"%flip-flop {condition.start}", home.others)
            condition.variable.written_inside = True
        elif condition.operator in ("&&", "||", "and", "or") or (
            condition.kind in ("parenthesized_statements", "begin") and len(condition.children) == 1
        ):
            for child in condition.children:
                self._mark_flip_flops(child)

    def _visit_all(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._visit(node)

    def _sum_effects(self, node: Node) -> None:
        node.effects |= _OWN_EFFECTS.get(node.kind, Effect.CALLS)
        if node.kind not in ("block", "do_block"):
            for child in node.children:
                node.effects |= child.effects

    def _is_local(self, name: str) -> bool:
        return self._scope.find(name) is not None or self._is_numbered(name)

    def _is_numbered(self, name: str) -> bool:
        return self._scope.owner.kind is FunctionKind.BLOCK and _NUMBERED.fullmatch(name) is not None

    def _read(self, node: Node) -> None:
        name = node.text
        self.words[node.end] = self._is_local(name)
        node.variable = self._scope.find(name) or self._implicit_parameter(node)
        if node.variable:
            node.variable.used = True
        else:
            node.effects = Effect.CALLS
            self._note_reflection(name)

    def _implicit_parameter(self, node: Node) -> Variable | None:
        scope, name = self._scope.owner, node.text
        if name == "it" and scope.kind is FunctionKind.BLOCK:
            names = ["%it"]
        elif self._is_numbered(name):
            names = [f"%_{number}" for number in range(1, int(name[1]) + 1)]
            if scope.parent and scope.parent.find("%_1"):
                self.errors.append(node.error("numbered parameters are already used in an outer block"))
        else:
            return None
        if scope.lists_parameters or ("%_1" if name == "it" else "%it") in scope.names:
            self.errors.append(node.error(f"{name} is not allowed in a block that has other parameters"))
        return [scope.names.get(each) or scope.declare(each, scope.parameters) for each in names][-1]

    def _note_reflection(self, name: str) -> None:
        if name in ("binding", "local_variables", *_EVALS):
            self._mentions_binding |= name == "binding"
            scope: LocalTable | None = self._scope
            while scope is not None:
                scope.reflected = True
                scope = scope.parent

    def _call(self, node: Node) -> None:
        for child in node.children:
            if child.role != "method":
                self._visit(child)
                continue
            self.words[child.end] = node.get("receiver") is None and self._is_local(child.text)
            if node.get("block") is None or child.text not in _EVALS:
                self._note_reflection(child.text)

    def _pass_on(self, node: Node) -> None:
        if not node.children:
            node.variable = self._scope.find(_ANONYMOUS[node.kind.removesuffix("_argument")])
            owner = node.variable.scope if node.variable else None
            if owner is None and self._scope.home.kind is FunctionKind.EVAL:
                self.errors.append(node.unsupported("passing on an anonymous parameter in eval"))
            elif owner is None or owner.kind is not FunctionKind.METHOD or owner.forwards != (node.text == "..."):
                self.errors.append(node.error(f"no anonymous parameter for {node.text} to pass on"))
            return
        operand = node.children[0]
        block = self._scope.home.block
        if node.kind == "block_argument" and block and self._scope.find(operand.text) is block:
            node.variable = operand.variable = block
            block.passed_on = True
        else:
            self._visit(operand)

    def _assign(self, target: Node) -> None:
        if target.kind == "identifier":
            self._write(target)
        elif target.kind in _TARGET_LISTS:
            self._nesting += 1
            for child in target.children:
                self._assign(child) if self._nesting <= MAX_NESTING else self._visit(target)
            self._nesting -= 1
            self._sum_effects(target)
        else:
            self._visit(target)

    def _write(self, node: Node) -> None:
        self._check_name(node)
        owner = self._scope.owner
        node.variable = variable = self._scope.find(node.text) or owner.declare(node.text, owner.others)
        variable.used = variable.assigned = True
        variable.written_inside |= variable.scope is not self._scope
        node.effects = Effect.WRITES

    def _declare_captures(self, regex: Node) -> None:
        """`/(?<name>.)/ =~ text` assigns `name`, which is therefore a local even if the match is never reached."""
        owner = self._scope.owner
        try:
            names = capture_names(regex)
        except RefjitError as refusal:
            self.errors.append(refusal)
            return
        for name in names:
            if KEYWORD.fullmatch(name):
                self.errors.append(regex.unsupported("a named capture that is a keyword"))
            elif not name[0].isupper():
                (self._scope.find(name) or owner.declare(name, owner.others)).used = True

    def _check_name(self, node: Node) -> None:
        if _NUMBERED.fullmatch(node.text):
            self.errors.append(node.error(f"{node.text} is reserved for numbered parameters"))
        elif node.text in ("__FILE__", "__LINE__", "__ENCODING__"):
            self.errors.append(node.error(f"{node.text} cannot be a variable"))

    def _pattern(self, node: Node) -> None:
        if node.kind == "identifier":
            self._write(node)
        elif node.kind.endswith(("_pattern", "splat_parameter")) and not node.kind.endswith("reference_pattern"):
            self._nesting += 1
            for child in node.children:
                self._pattern(child) if self._nesting <= MAX_NESTING else self._visit(node)
            self._nesting -= 1
            self._sum_effects(node)
        else:
            self._visit(node)

    def _enter(self, node: Node, scope: LocalTable) -> LocalTable:
        outer, self._scope, node.scope = self._scope, scope, scope
        outer.has_blocks |= scope.parent is outer
        self._scopes.append(scope)
        return outer

    def _open(self, node: Node, scope: LocalTable, outside: tuple[str, ...] = ()) -> None:
        self._visit_all([child for child in node.children if child.role in outside])
        if node.kind == "singleton_class":  # its `return` ends the method or lambda around it
            scope.may_return = self._scope.may_return and self._scope.kind not in (*TOP_LEVELS, FunctionKind.EVAL)
        outer = self._enter(node, scope)
        scope.lists_parameters = node.get("parameters") is not None
        for parameter in node.items("parameters"):
            scope.forwards = parameter.text == "..."
            self._parameter(parameter, scope.listed if parameter.role == "locals" else scope.parameters)
        self._visit_all([child for child in node.children if child.role == "body"])
        self._scope = outer

    def _for(self, node: Node) -> None:
        scope = LocalTable(FunctionKind.BLOCK, self._scope)
        scope.owner = self._scope.owner
        targets = node["pattern"].children if node["pattern"].kind == "left_assignment_list" else [node["pattern"]]
        scope.parameters += [Variable(f"%({index})", scope) for index in range(len(targets))]
        outer = self._enter(node, scope)
        self._assign(node["pattern"])
        self._scope = outer
        self._visit(node["value"])
        self._scope = scope
        self._visit(node["body"])
        self._scope = outer

    def _parameter(self, node: Node, group: list[Variable]) -> None:
        scope = self._scope
        if node.kind == "block_parameter":
            group = scope.listed
        if node.kind == "destructured_parameter":
            node.variable = scope.declare(f"%({len(group)})", group)
            self._destructure(node, self._nesting)
        elif name := node if node.kind == "identifier" else node.get("name"):
            node.variable = self._name_parameter(name, group)
        elif anonymous := _ANONYMOUS.get(node.kind.removesuffix("_parameter")):
            node.variable = scope.declare(anonymous, group)
        if node.kind == "block_parameter":
            scope.block = node.variable
        if (default := node.get("value")) and node.variable:
            self._visit(default)
            node.effects = Effect.WRITES if node.variable.used else 0  # its own default can see it

    def _destructure(self, node: Node, nesting: int) -> None:
        if nesting > MAX_NESTING:
            raise LimitReached(f"nesting is over the limit of {MAX_NESTING} levels", node.position)
        for child in node.children:
            if child.kind == "identifier":
                child.variable = self._name_parameter(child, self._scope.listed)
            else:
                self._destructure(child, nesting + 1)

    def _name_parameter(self, name: Node, group: list[Variable]) -> Variable:
        self._check_name(name)
        if name.text not in self._scope.names:
            return self._scope.declare(name.text, group)
        if not name.text.startswith("_"):
            self.errors.append(name.error("duplicated argument name"))
        return self._scope.declare(f"%{name.text}", group)
