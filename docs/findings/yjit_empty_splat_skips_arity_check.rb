# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced, then edited to fail at the stock thresholds
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_empty_splat_skips_arity_check.rb
# passes: ruby yjit_empty_splat_skips_arity_check.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_empty_splat_skips_arity_check.rb
def one(x) = 2.0
def pass(list) = one(*list)
40.times { pass([1]) }
p((pass([]) rescue $!.class))

# line 1 of the output differs
# expected  ArgumentError
# got       2.0
