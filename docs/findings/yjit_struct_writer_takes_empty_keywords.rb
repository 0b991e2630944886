# refjit finding, format 1
#
# kind: wrong answer
# origin: a reported program, edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_struct_writer_takes_empty_keywords.rb
# passes: ruby yjit_struct_writer_takes_empty_keywords.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_struct_writer_takes_empty_keywords.rb
Cell = Struct.new(:x)
Cell.alias_method(:put, :x=)
def put(named) = Cell.new.put(**named)
30.times { put({ k: 1 }) }
p((put({}) rescue $!.class))

# line 1 of the output differs
# expected  ArgumentError
# got       {}
