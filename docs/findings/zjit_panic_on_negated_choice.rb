# refjit finding, format 1
#
# kind: crash (./zjit/src/codegen.rs:1948:21)
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_panic_on_negated_choice.rb
# passes: ruby zjit_panic_on_negated_choice.rb
# also passes with: --zjit-call-threshold=1000000000; --zjit-disable-hir-opt
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_panic_on_negated_choice.rb
def negated = !(respond_to?(:printf) ? 1 : :silent)
n = 0
negated while (n += 1) < 31

# the engine was ended by signal 6 (Aborted)
# ruby: ZJIT has panicked. More info to follow...
# thread '<unnamed>' (28201) panicked at ./zjit/src/codegen.rs:1948:21:
# internal error: entered unreachable code: with_num_bits should not be used for: Value(VALUE(14815500))
# stack backtrace:
