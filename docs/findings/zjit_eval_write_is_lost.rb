# refjit finding, format 1
#
# kind: wrong answer
# origin: tests/programs/deopt/eval_writes_local.rb
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_eval_write_is_lost.rb
# passes: ruby zjit_eval_write_is_lost.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_eval_write_is_lost.rb
commands = { 140 => "bonus = 7" }
months = 200
months.times do |month|
  bonus = 0.25
  command = commands[month]
  eval(command) if command
  p bonus
end

# line 141 of the output differs
# expected  7
# got       0.25
