# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_struct_writer_drops_keyword.rb
# passes: ruby zjit_struct_writer_drops_keyword.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_struct_writer_drops_keyword.rb
Cell = Struct.new(:x)
Cell.alias_method(:put, :x=)
def put(cell) = cell.put(k: 1)
29.times { put(Cell.new) }
p put(Cell.new)

# line 1 of the output differs
# expected  {k: 1}
# got       1
