# refjit finding, format 1
#
# kind: wrong answer
# origin: a reported program, edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_map_calls_redefined_append.rb
# passes: ruby yjit_map_calls_redefined_append.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_map_calls_redefined_append.rb
class Array
  def <<(_) = push(0)
end
p [1].map { it }

# line 1 of the output differs
# expected  [1]
# got       [0]
