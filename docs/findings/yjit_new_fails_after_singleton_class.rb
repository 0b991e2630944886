# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_new_fails_after_singleton_class.rb
# passes: ruby yjit_new_fails_after_singleton_class.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_new_fails_after_singleton_class.rb
class Box; end
def make(kind) = kind.new
n = 0
make(Object) while (n += 1) < 30
make(Box.new.singleton_class) rescue nil
p((make(Box).class rescue $!.class))

# line 1 of the output differs
# expected  Box
# got       TypeError
