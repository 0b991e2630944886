# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_proc_call_counts_nil_keywords.rb
# passes: ruby yjit_proc_call_counts_nil_keywords.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_proc_call_counts_nil_keywords.rb
def look_up(table) = table.to_proc.call(**nil)
n = 0
look_up(1) rescue nil while (n += 1) < 30
p((look_up({}) rescue $!.class))

# line 1 of the output differs
# expected  ArgumentError
# got       nil
