# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_block_write_is_lost.rb
# passes: ruby zjit_block_write_is_lost.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_block_write_is_lost.rb
def call_block = yield
30.times do
  value = 1
  if 1 >= 2
  else
    call_block(&proc { value = 2 })
  end
  p value
end

# line 30 of the output differs
# expected  2
# got       1
