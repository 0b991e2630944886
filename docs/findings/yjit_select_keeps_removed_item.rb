# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_select_keeps_removed_item.rb
# passes: ruby yjit_select_keeps_removed_item.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_select_keeps_removed_item.rb
items = [1]
p items.select { items.shift }

# line 1 of the output differs
# expected  [nil]
# got       [1]
