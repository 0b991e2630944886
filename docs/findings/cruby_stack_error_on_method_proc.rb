# refjit finding, format 1
#
# kind: crash (Stack consistency error)
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +PRISM [x86_64-linux]
# fails: ruby --disable-gems cruby_stack_error_on_method_proc.rb
# replay: refjit oracle diff --engine 'ruby --disable-gems' cruby_stack_error_on_method_proc.rb
def go(a) = yield
def call(named) = method(:go).to_proc.call(**named) { break }
p call({ k: 1 })

# the engine was ended by signal 6 (Aborted)
# program.rb:9: [BUG] Stack consistency error (sp: 13, bp: 12)
# ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +PRISM [x86_64-linux]
# -- Control frame information -----------------------------------------------
# c:0003 p:0013 s:0013 E:000dd8 l:y b:0001 METHOD program.rb:9
