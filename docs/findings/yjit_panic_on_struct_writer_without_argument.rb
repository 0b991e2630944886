# refjit finding, format 1
#
# kind: crash (./yjit/src/core.rs:3030:9)
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_panic_on_struct_writer_without_argument.rb
# passes: ruby yjit_panic_on_struct_writer_without_argument.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_panic_on_struct_writer_without_argument.rb
Cell = Struct.new(:x)
def put(cell) = cell.send(:x=)
n = 0
put(Cell.new) rescue nil while (n += 1) < 31

# the engine was ended by signal 6 (Aborted)
# ruby: YJIT has panicked. More info to follow...
# thread '<unnamed>' (3976) panicked at ./yjit/src/core.rs:3030:9:
# assertion failed: n <= self.ctx.stack_size.into()
# stack backtrace:
