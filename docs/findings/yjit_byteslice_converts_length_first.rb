# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_byteslice_converts_length_first.rb
# passes: ruby yjit_byteslice_converts_length_first.rb
# also passes with: --yjit-call-threshold=1000000000
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_byteslice_converts_length_first.rb
def cut(start, length) = "".byteslice(start, length)
30.times { cut(0, 1) }
p((cut(:start, 2**64) rescue $!.class))

# line 1 of the output differs
# expected  TypeError
# got       RangeError
