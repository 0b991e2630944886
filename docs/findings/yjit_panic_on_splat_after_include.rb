# refjit finding, format 1
#
# kind: crash (./yjit/src/codegen.rs:9946:5)
# origin: a generated program, reduced and then edited
# engine: ruby 4.0.6 (2026-07-14 revision 03b6d3f889) +YJIT +PRISM [x86_64-linux]
# fails: ruby --yjit yjit_panic_on_splat_after_include.rb
# passes: ruby yjit_panic_on_splat_after_include.rb
# replay: refjit oracle diff --engine 'ruby --yjit' yjit_panic_on_splat_after_include.rb
def go(a, b = 1); end
Object.prepend(Layer = Module.new)
def call = go(1, *1)
n = 0
call while (n += 1) < 30
Layer.include(Module.new { alias_method :go, :nil? })
call rescue nil

# the engine was ended by signal 6 (Aborted)
# ruby: YJIT has panicked. More info to follow...
# thread '<unnamed>' (20170) panicked at ./yjit/src/codegen.rs:9946:5:
# assertion `left == right` failed: leave instruction expects stack size 1, but was: 2
#   left: 1
