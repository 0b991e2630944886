module Watch
  %i[inherited method_added method_removed method_undefined const_added
     singleton_method_added singleton_method_removed singleton_method_undefined].each do |hook|
    define_method(hook) { |subject| puts "#{self} #{hook} #{subject}" }
  end
end

class Watched
  extend Watch
  def one; end
  attr_accessor :two
  alias three one
  alias_method :four, :one
  define_method(:five) {}
  remove_method :one
  undef_method :three
  undef four
  private :five
  def self.six; end
  LIMIT = 1
  class Inner; end
  class Sub < self
    puts "body"
  end
  class << self
    def seven; end
    remove_method :seven
    undef six
  end
end

class Silent < Watched
  private :two
end

module Plugin
  %i[included extended prepended].each { |hook| define_singleton_method(hook) { |host| puts "#{hook} #{host}" } }
  %i[append_features prepend_features extend_object].each do |hook|
    define_singleton_method(hook) { |host| puts "#{hook} #{host}"; super(host) }
  end
end

module Other
  def self.included(host) = puts("other first")
end

class Host; p include(Plugin, Other); end
class Guest; p prepend(Plugin); p extend(Plugin); end
p include(Other)

class Lazy
  def self.const_missing(name) = name == :Made ? const_set(name, 1) : super
  def read = Made
end
try { [Lazy.new.read, Lazy::Made, Lazy.const_get(:Made)] }
try { Lazy::Never }

class Copied
  attr_reader :items
  def initialize = @items = [1]
  def initialize_copy(original) = (puts "copy"; @items = original.items.dup)
  def initialize_dup(original) = (puts "dup"; super)
  def initialize_clone(original, **options) = (p options; super)
end
original = Copied.new.freeze
p [original.dup.frozen?, original.clone.frozen?, original.clone(freeze: false).frozen?, original.dup.items.equal?(original.items)]
