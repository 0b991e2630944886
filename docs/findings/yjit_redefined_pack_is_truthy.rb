# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_redefined_pack_is_truthy.rb
# passes: ruby yjit_redefined_pack_is_truthy.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_redefined_pack_is_truthy.rb
def negated = ![].pack("")
n = 0
negated while (n += 1) < 31
class Array
  def pack(*) = nil
end
p negated

# line 1 of the output differs
# expected  true
# got       false
