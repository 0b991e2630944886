# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_builtin_ignores_splat.rb
# passes: ruby yjit_builtin_ignores_splat.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_builtin_ignores_splat.rb
def even(list) = 1.even?(*list)
30.times { even([]) }
p((even([1]) rescue $!.class))

# line 1 of the output differs
# expected  ArgumentError
# got       false
