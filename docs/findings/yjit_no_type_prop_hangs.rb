# refjit finding, format 1
#
# kind: hang
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit --yjit-no-type-prop yjit_no_type_prop_hangs.rb
# passes: ruby yjit_no_type_prop_hangs.rb
# replay: refjit oracle diff --engine 'ruby --yjit --yjit-no-type-prop' yjit_no_type_prop_hangs.rb
def succ(a) = a + 1
n = 0
n = succ(n) while n < 30

# the program should end, but the engine had to be stopped
