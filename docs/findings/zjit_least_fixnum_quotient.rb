# refjit finding, format 1
#
# kind: wrong answer
# origin: a reported program, edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_least_fixnum_quotient.rb
# passes: ruby zjit_least_fixnum_quotient.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_least_fixnum_quotient.rb
def parity(a, b) = (a / b) & 1
30.times { parity(4, 2) }
p parity(-4611686018427387904, -1)

# line 1 of the output differs
# expected  0
# got       false
