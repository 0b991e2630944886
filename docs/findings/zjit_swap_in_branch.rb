# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_swap_in_branch.rb
# passes: ruby zjit_swap_in_branch.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_swap_in_branch.rb
def swap(n, a, b, c, *rest, d, **options)
  x, y = nil, 1
  1 if n
  y, x = x, y if n
  x
end
29.times { swap(1, 1, 1, 1, 1) }
p swap(1, 1, 1, 1, 1)

# line 1 of the output differs
# expected  1
# got       nil
