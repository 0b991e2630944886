# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_attr_writer_skips_to_hash.rb
# passes: ruby yjit_attr_writer_skips_to_hash.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_attr_writer_skips_to_hash.rb
class Box
  attr_writer :x
  alias put x=
end
def put(box, named) = box.put(**named)
30.times { put(Box.new, { k: 1 }) }
p((put(Box.new, 1) rescue $!.class))

# line 1 of the output differs
# expected  TypeError
# got       1
