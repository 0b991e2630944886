# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced, then edited to fail at the stock thresholds
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_binding_clears_local.rb
# passes: ruby zjit_binding_clears_local.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_binding_clears_local.rb
73.times do |n|
  x4 = 1
  binding if n.odd?
  p x4
end

# line 61 of the output differs
# expected  1
# got       nil
