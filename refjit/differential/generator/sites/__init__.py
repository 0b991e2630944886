"""Call sites derived from tables, so that a new core method or intrinsic is fuzzed with no new rule.

A site is a callee (`core`, `kinds`), a shape of argument list (`arguments`) and a way to send (`dispatch`). Each of its
operands has a usual value and some surprises (`values`). A *row* gives every operand a value: the site gets hot on the
usual row, and then meets the others. `rehearsal` drops the rows that have no answer to compare.

A site is written either as a case of a batch, or as a statement of the grammar.
"""
