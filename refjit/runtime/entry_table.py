"""Which compiled code each entry leads to now.

Compiled code calls a method through that method's entry word, which leads to the first of its bodies. A body for one
class of self passes any other on, through its link word (codegen/class_dispatch.py). So installing or discarding a
unit takes a few stores and patches no code.

Invariant: from an entry word, the links pass each live body of that method once, the shared body last. Where there is
no shared body, they end at the stub that hands the call to the interpreter.
"""

from collections import defaultdict

from refjit.abi.layout import WORD
from refjit.codegen.lir import Mem
from refjit.compiler.unit import Entry
from refjit.model.objects.frames import Context
from refjit.runtime.installed import CodeSpace, Installed


class EntryTable:
    def __init__(self, words: memoryview, code: CodeSpace) -> None:
        self.words = words
        self.code = code
        self.compiled: dict[Entry, Installed] = {}
        self.entry_words: dict[Context, Mem] = {}
        self._bodies: defaultdict[Context, list[Installed]] = defaultdict(list)  # oldest first

    def entry_word(self, context: Context) -> Mem:
        if context not in self.entry_words:
            word = self.entry_words[context] = self.code.new_word()
            self.words[word.offset // WORD] = self.code.stubs.called
        return self.entry_words[context]

    def add(self, code: Installed) -> None:
        entry = code.unit.entry
        self.compiled[entry] = code
        if not entry.at_loop:
            self._bodies[entry.frames[0].context].append(code)
            self._link(entry.frames[0].context)

    def discard(self, code: Installed) -> None:
        """Nothing enters the code from now on. Frames that are running it are not affected."""
        entry = code.unit.entry
        if code.discarded:
            return
        code.discarded = True
        del self.compiled[entry]
        if not entry.at_loop:
            self._bodies[entry.frames[0].context].remove(code)
            self._link(entry.frames[0].context)

    def _link(self, context: Context) -> None:
        word, end = self.entry_word(context), self.code.stubs.called
        for body in self._bodies[context]:
            if body.unit.link is None:
                end = body.assembly.address
            else:
                self.words[word.offset // WORD] = body.assembly.address
                word = body.unit.link
        self.words[word.offset // WORD] = end
