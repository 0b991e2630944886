# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_frozen_struct_error_skips_rescue.rb
# passes: ruby yjit_frozen_struct_error_skips_rescue.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_frozen_struct_error_skips_rescue.rb
Cell = Struct.new(:x)
def put(cell) = [((cell.x = 1) rescue :rescued)]
n = 0
put(Cell.new) while (n += 1) < 31
p((put(Cell.new.freeze) rescue :escaped))

# line 1 of the output differs
# expected  [:rescued]
# got       :escaped
