"""How a Python function becomes a core method."""

from collections import defaultdict
from collections.abc import Callable
from inspect import CO_VARARGS
from typing import TypeVar

from refjit.model.objects.bodies import Primitive
from refjit.model.objects.values import Definition, Value, Visibility

FunctionT = TypeVar("FunctionT", bound=Callable[..., Value])

# By owner, which is `Integer#` for instance methods and `Math.` for singleton methods, and then by name.
DEFINITIONS: defaultdict[str, dict[str, Definition]] = defaultdict(dict)

# By owner, such as `Float`, and then by name. A Python string becomes a frozen String.
CONSTANTS: defaultdict[str, dict[str, int | float | str]] = defaultdict(dict)


def primitive(*labels: str, private: bool = False) -> Callable[[FunctionT], FunctionT]:
    """Defines `function(world, receiver, *arguments)` under each label, such as `Integer#+` or `Math.sqrt`.

    Its signature gives the arity. It may also take `block`, or `keywords` and `block`, by keyword only.
    A name like `__helper` is hidden: only the prelude and the bytecode compiler can call it.
    """

    def register(function: FunctionT) -> FunctionT:
        code = function.__code__
        count = code.co_argcount - 2
        named = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        least = count - len(function.__defaults__ or ())
        most = None if code.co_flags & CO_VARARGS else count
        is_binary = not named and least <= 1 and most != 0
        body = Primitive(labels[0], function, least, most, "block" in named, "keywords" in named, is_binary)
        for label in labels:
            split = label.index("#" if "#" in label else ".") + 1
            visibility = Visibility.PRIVATE if private else Visibility.PUBLIC
            DEFINITIONS[label[:split]][label[split:]] = Definition(body, visibility)
        return function

    return register
