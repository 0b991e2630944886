# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced, then edited to fail at the stock thresholds
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_positional_fills_keyword.rb
# passes: ruby zjit_positional_fills_keyword.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_positional_fills_keyword.rb
def m1(x4:)
  p(1)
end
73.times do
  m1(1)
rescue => error
end

# line 1 of the output differs
# expected  (no more output)
# got       1
