# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_inner_loop_keeps_old_type.rb
# passes: ruby zjit_inner_loop_keeps_old_type.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_inner_loop_keeps_old_type.rb
def subtract
  value = 1
  outer = 0
  while outer < 1
    inner = 0
    while inner < 1
      value = 0.25
      inner = 1
    end
    outer = 1
  end
  1 if 1 == 1
  1 - value
end
30.times { p subtract }

# line 30 of the output differs
# expected  0.75
# got       0
