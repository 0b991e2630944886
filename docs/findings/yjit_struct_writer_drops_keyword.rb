# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_struct_writer_drops_keyword.rb
# passes: ruby yjit_struct_writer_drops_keyword.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_struct_writer_drops_keyword.rb
Cell = Struct.new(:x)
Cell.alias_method(:put, :x=)
def put(cell) = cell.put(k: 1)
n = 0
put(Cell.new) while (n += 1) < 30
p put(Cell.new)

# line 1 of the output differs
# expected  {k: 1}
# got       1
