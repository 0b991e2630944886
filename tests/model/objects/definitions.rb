class Parent
  def greet(word = "hi") = "#{word} from #{__method__}/#{__callee__}"
  def self.build = new
  def initialize; end
end

class Child < Parent
  def greet(word = "yo") = "child #{super}"
  alias hello greet
end

class Grandchild < Child
  alias_method :salute, :hello
  def greet(*) = "replaced"
  define_method(:twice) { |x, y = 2| return x * y }
  define_method(:inherits) { super() }
  define_method(:bare) { super }
  define_method(:with_block) { |&block| block.call }
end

try { [Grandchild.new.salute, Grandchild.new.hello("x"), Grandchild.new.twice(4), Grandchild.new.with_block { 5 }] }
try { Grandchild.new.twice }
try { Grandchild.new.inherits }
try { Grandchild.new.bare }
try { Parent.alias_method(:howdy, :greet); Parent.new.howdy }
try { Parent.alias_method(:a, :absent) }
try { Parent.remove_method(:to_s) }
try { Parent.undef_method(:absent) }
try { Parent.singleton_class.undef_method(:absent) }
try { Comparable.undef_method(:absent) }
try { Grandchild.remove_method(:greet); Grandchild.new.greet }
try { Grandchild.undef_method(:greet); Grandchild.new.greet }
try { [Grandchild.new.respond_to?(:greet), Grandchild.method_defined?(:greet), Child.method_defined?(:greet, false)] }
try { Parent.define_method(:x) }
try { Parent.define_method(:x, 1) }
try { Parent.define_method(:x, Child.instance_method(:greet)) }
try { Child.define_method(:copy, Parent.instance_method(:greet)); Child.new.copy }
try { Parent.define_method("made", ->(a) { [self.class, a] }); Child.new.made(1) }
try { Child.new.tap { |o| o.define_singleton_method(:own) { self.class } }.own }
try { Parent.attr_accessor :one, "two" }
try { [Parent.attr_reader(:three), Parent.attr_writer(:three), Parent.attr(:four)] }
try { Parent.attr_reader "not ok" }
try { Parent.new.one(1) }
try { Parent.new.freeze.send(:initialize) }
try { Child.instance_methods(false).sort }
try { Parent.private_instance_methods(false) }

class Account
  def initialize(balance) = @balance = balance
  def richer?(other) = balance > other.balance
  def peek(other) = other.secret
  def own = [self.secret, (self.note = 1)]
  protected
  attr_reader :balance
  private
  attr_writer :note
  def secret = :secret
  define_method(:hidden) { 1 }
  def self.open = :still_public
  public
  def nested
    def inner = 1
  end
end

try { [Account.new(2).richer?(Account.new(1)), Account.new(1).own, Account.open] }
try { Account.new(1).balance }
try { Account.new(1).peek(Account.new(1)) }
try { Account.new(1).hidden }
try { Account.new(1).note = 1 }
try { Account.new(1).initialize(1) }
try { Account.new(1).public_send(:balance) }
try { Account.new(1).then { [it.nested, it.inner, it.send(:secret), it.respond_to?(:balance), it.respond_to?(:secret, true)] } }
try { [Account.private_method_defined?(:secret), Account.protected_method_defined?(:balance), Account.method_defined?(:balance)] }

class Open < Account
  p public(:secret), private(:own, :peek), private([:nested]), private
end
try { Open.new(1).secret }
try { Account.define_method(:secret) { :changed }; Open.new(1).secret }
try { Open.new(1).own }
try { Open.instance_method(:secret).owner }
try { Open.send(:private, :absent) }
try { Open.private_class_method(:new); Open.new(1) }
try { Open.public_class_method(:new); Open.new(1).class }

def top_level = 1
try { 1.top_level }
try { self.top_level }
try { undefined_name }
try { undefined_name() }
try { nil.absent }
try { true.absent }
try { Account.absent }
try { Comparable.absent }
try { send }
try { send(1) }

module Tools
  def kept = :kept
  module_function :kept
  module_function
  def helper = :helper
  public
  def ordinary = :ordinary
end
try { [Tools.kept, Tools.helper, Tools.singleton_methods.sort, Tools.private_instance_methods.sort, Tools.instance_methods] }

class Ghost
  def method_missing(name, *arguments, **options, &block)
    name.start_with?("ghost") ? [name, arguments, options, block&.call] : super
  end

  def respond_to_missing?(name, all) = name.start_with?("ghost") && 1
  def bare = nothing
  def up = super
  private def ghost_private = 1
  private def shut = 1
end
try { [Ghost.new.ghost(1, a: 2) { 3 }, Ghost.new.send(:ghost), Ghost.new.ghost_private] }
try { [Ghost.new.respond_to?(:ghostly), Ghost.new.respond_to?(:other)] }
try { Ghost.new.other }
try { Ghost.new.bare }
try { Ghost.new.up }
try { Ghost.new.shut }

class Sealed; end.freeze
try { Sealed.class_eval { def x; end } }
try { def Sealed.x; end }
try { Sealed.include Comparable }
try { Sealed.const_set(:A, 1) }
try { Sealed.instance_variable_set(:@a, 1) }

class Wide; def shared = 1; end
class Narrow < Wide; protected :shared; end
class Cousin < Wide; def reach(other) = other.shared; end
try { Cousin.new.reach(Narrow.new) }
try { Ghost.new.method(:ghostly).then { [it.call(1, a: 2), it.name, it.owner] } }
try { Ghost.new.method(:other) }

class Stranger < Wide; def shared = 1.instance_eval { super() }; end
try { Stranger.new.shared }

class Original < Wide
  include Comparable
  LIMIT = 1
  @@count = 1
  @own = 1
  def shared = [LIMIT, @@count, super]
  def self.read = [LIMIT, @own]
  class << self; def nested = LIMIT; end
end
%i[dup clone].each do |copying|
  copy = Original.send(copying)
  copy.send(:remove_const, :LIMIT)
  copy.const_set(:LIMIT, 2)
  copy.class_variable_set(:@@count, 2)
  p [copy.name, copy.superclass, copy.ancestors[1], copy.new.shared, copy.read, copy.nested]
end
p Original.new.shared, Tools.dup.kept, Class.new { include Tools.clone }.new.ordinary, Sealed.clone.frozen?
