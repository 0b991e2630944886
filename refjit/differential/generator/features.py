"""The parts of Ruby that a generated program may use."""

from enum import Enum, auto

from refjit.model.errors import BadInput


class Feature(Enum):
    """Swarm testing: each program switches most features off, so that the rest often occur together."""

    BLOCKS = auto()
    YIELD = auto()
    LIBRARY = auto()
    WHILE = auto()
    JUMPS = auto()
    EXCEPTIONS = auto()
    THROW = auto()
    PATTERNS = auto()
    MANY_FLOATS = auto()
    WIDE_FRAMES = auto()
    SHUFFLES = auto()
    MERGES = auto()
    EDGES = auto()
    TYPE_CHANGES = auto()
    PARAMETERS = auto()
    INDIRECT_CALLS = auto()
    RECURSION = auto()
    CLASSES = auto()
    OPERATORS = auto()
    POLYMORPHISM = auto()
    IVARS = auto()
    OBJECTS = auto()
    FREEZING = auto()
    GLOBALS = auto()
    CONSTANTS = auto()
    PROCS = auto()
    BINDINGS = auto()
    REDEFINITION = auto()
    OPERATOR_REDEFINITION = auto()
    MIXINS = auto()
    VISIBILITY = auto()
    REFINEMENTS = auto()
    TRACING = auto()
    GC = auto()
    INTRINSICS = auto()
    CORE_METHODS = auto()
    METHOD_KINDS = auto()
    STRINGS = auto()
    SPLATS = auto()
    KEYWORDS = auto()
    FORWARDING = auto()
    CONVERSIONS = auto()
    SINGLETONS = auto()
    DATA = auto()

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")

    @classmethod
    def named(cls, name: str) -> "Feature":
        for feature in cls:
            if str(feature) == name:
                return feature
        raise BadInput(f"no feature is named {name!r}; the features are {', '.join(map(str, cls))}")


CALLEES = frozenset({Feature.INTRINSICS, Feature.CORE_METHODS, Feature.METHOD_KINDS})  # a derived site needs one
