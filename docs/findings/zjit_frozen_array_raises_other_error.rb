# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# reference: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_frozen_array_raises_other_error.rb
# passes: ruby zjit_frozen_array_raises_other_error.rb
# replay: refjit oracle diff --reference ruby --engine 'ruby --zjit' zjit_frozen_array_raises_other_error.rb
def store(list, index) = list[index] = 1
n = 0
store([1], 0) while (n += 1) < 31
p((store([].freeze, -1) rescue $!.class))

# line 1 of the output differs
# expected  IndexError
# got       FrozenError
