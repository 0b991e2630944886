"""What a proof takes for granted about the world."""

from refjit.abi.layout import ClassId

FIXED_CLASSES = (ClassId.NIL, ClassId.TRUE, ClassId.FALSE, ClassId.SYMBOL, ClassId.FLOAT, ClassId.BIGNUM)
