# refjit finding, format 1
#
# kind: crash (./yjit/src/codegen.rs:5058:9)
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_panic_on_result_of_setbyte.rb
# passes: ruby yjit_panic_on_result_of_setbyte.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_panic_on_result_of_setbyte.rb
def put(byte) = "b".dup.setbyte(0, byte).nil?
n = 0
put(4.0) while (n += 1) < 30
put(1.0e-300)

# the engine was ended by signal 6 (Aborted)
# ruby: YJIT has panicked. More info to follow...
# thread '<unnamed>' (4084) panicked at ./yjit/src/codegen.rs:5058:9:
# StackOpnd(0) should be a heap object, but was UnknownImm for VALUE(139707516150280)
# stack backtrace:
