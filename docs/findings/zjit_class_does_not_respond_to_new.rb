# refjit finding, format 1
#
# kind: wrong answer
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +ZJIT +PRISM [x86_64-linux]
# fails: ruby --zjit zjit_class_does_not_respond_to_new.rb
# passes: ruby zjit_class_does_not_respond_to_new.rb
# replay: refjit oracle diff --engine 'ruby --zjit' zjit_class_does_not_respond_to_new.rb
def creatable?
  choice = 1 == 2 ? nil : Set
  choice.respond_to?(:new)
end
30.times { p creatable? }

# line 30 of the output differs
# expected  true
# got       false
