# refjit finding, format 1
#
# kind: wrong answer
# origin: tests/programs/deopt/floats_rotate_in_loop.rb
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit --zjit-call-threshold=2 zjit_swap_in_loop.rb
# passes: ruby zjit_swap_in_loop.rb
# replay: refjit oracle diff --engine 'ruby --zjit --zjit-call-threshold=2' zjit_swap_in_loop.rb
def juggle(passes, kick)
  a, b, c, d = 1.5, 20.25, 300.125, 4000.5
  x = 1.0
  i = 0
  while i < 1
    x, y = y, x
    i += 1
  end
  x
end
juggle(101, 0.0)
p juggle(131, 7)

# line 1 of the output differs
# expected  nil
# got       1.0
