# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_binding_misses_later_write.rb
# passes: ruby zjit_binding_misses_later_write.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_binding_misses_later_write.rb
def capture(n)
  $frame = binding if n
  x = 1.5
end
30.times { capture(1) }
p $frame.local_variable_get(:x)

# line 1 of the output differs
# expected  1.5
# got       nil
