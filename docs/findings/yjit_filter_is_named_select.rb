# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_filter_is_named_select.rb
# passes: ruby yjit_filter_is_named_select.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_filter_is_named_select.rb
p [].filter

# line 1 of the output differs
# expected  #<Enumerator: []:filter>
# got       #<Enumerator: []:select>
