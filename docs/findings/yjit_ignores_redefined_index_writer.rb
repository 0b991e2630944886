# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_ignores_redefined_index_writer.rb
# passes: ruby yjit_ignores_redefined_index_writer.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_ignores_redefined_index_writer.rb
class Array
  def put = (self[0] = 1; self)
end
n = 0
[].put while (n += 1) < 31
class Array
  def []=(*); end
end
p [].put

# line 1 of the output differs
# expected  []
# got       [1]
