class Module
  def initialize(&body)
    __module_exec(self, &body) if block_given?
    nil
  end

  def initialize_clone(original, freeze: nil)
    __send__(:initialize_copy, original)
    self
  end

  def include(first, *others)
    __mix([first, *others], :append_features, :included)
  end

  def prepend(first, *others)
    __mix([first, *others], :prepend_features, :prepended)
  end

  def __call_in_turn(helper, names, result, *extra)
    names.__each { |name| __call_original(helper, name, *extra) }
    result
  end

  def refine(target, &body)
    __refine(target, &body)
    __refinements.__find { |refinement| refinement.__target.__equal?(target) }
  end
end

class Class
  # hidden
  def new(...)
    object = __allocate
    object.__send__(:initialize, ...)
    object
  end

  def initialize(*arguments, &body)
    __inherit(*arguments)
    __module_exec(self, &body) if block_given?
    self
  end
end

class Array
  def self.new(...)
    array = __allocate
    array.__send__(:initialize, ...)
    array
  end
end

class String
  def self.new(...)
    string = __allocate
    string.__send__(:initialize, ...)
    string
  end
end
