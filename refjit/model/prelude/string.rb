# The methods of String that yield, and those of Symbol and nil that need no primitive.

class String
  # A plain String of the same characters.
  def __text = "".__replace(self)

  def dup
    copy = __copy(false)
    __instance_of?(String) ? copy.__replace(self) : copy.__send__(:initialize_dup, self)
    copy
  end

  # What `chars` and its kin do with their parts.
  def __offer(parts, &block)
    return parts unless block_given?
    parts.__each(&block)
    self
  end

  # For `unpack`.
  def __yield_each(values, &block)
    values.__each(&block)
    nil
  end

  def chars(&block) = __offer(__all_chars, &block)
  def bytes(&block) = __offer(__all_bytes, &block)
  def codepoints(&block) = __offer(__all_codepoints, &block)
  def lines(separator = "\n", chomp: false, &block) = __offer(__all_lines(separator, chomp), &block)
  def split(separator = nil, limit = 0, &block) = __offer(__fields(separator, limit), &block)

  def each_char(&block) = block_given? ? __chars(&block) : __to_enum(:each_char)
  def each_codepoint(&block) = block_given? ? __codepoints(&block) : __to_enum(:each_codepoint)

  def each_line(*separator, **options, &block)
    block_given? ? __lines(*separator, **options, &block) : __to_enum(:each_line, *separator, **options)
  end

  def each_byte
    return __to_enum(:each_byte) unless block_given?
    i = 0
    while i < __bytesize
      yield __getbyte(i)
      i += 1
    end
    self
  end

  def sub(*arguments, &block) = __substitute(false, *arguments, &block) || __text
  def gsub(*arguments, &block) = __substitute(true, *arguments, &block) || __text
  def sub!(*arguments, &block) = __substitute!(false, *arguments, &block)
  def gsub!(*arguments, &block) = __substitute!(true, *arguments, &block)

  def __substitute!(every, *arguments, &block)
    __refuse("sub! or gsub! on a frozen String") if __frozen?
    text = __substitute(every, *arguments, &block)
    text && __replace(text)
  end

  # nil if nothing matched.
  def __substitute(every, pattern = nil, *replacement)
    well_formed = pattern && (replacement.__size == 1 || (replacement.__empty? && block_given?))
    __refuse("sub or gsub in this form") unless well_formed
    __note_match
    table = Hash.__try_convert(replacement[0])
    return __substituted(pattern, replacement[0], every) unless replacement.__empty? || table
    match = __match_of(pattern)
    before = __text
    text, *rest = __around(match, every)
    return nil if rest.__empty?
    rest.__each do |piece|
      text << (table ? table[match.__text] : yield(match.__text)).__as_string << piece
      __refuse("changing a String during its own substitution") unless before == self
    end
    text
  end

  def scan(pattern, &block)
    __note_match
    match = __match_of(pattern)
    __offer(__around(match, true).__drop(1).__map { match.__text }, &block)
  end

  def upto(last, exclusive = (omitted = true; false), &block)
    return __to_enum(:upto, last, *(omitted ? [] : [exclusive])) unless block_given?
    __offer(__run_to(last, exclusive ? true : false), &block)
  end
end

class Symbol
  def [](*where) = __to_s.__slice(*where)
  alias slice []
  def length = __to_s.__length
  alias size length
  def empty? = __to_s.__empty?
  def start_with?(*prefixes) = __to_s.__start_with?(*prefixes)
  def end_with?(*suffixes) = __to_s.__end_with?(*suffixes)
  def upcase(*options) = __to_s.__upcase(*options).__to_sym
  def downcase(*options) = __to_s.__downcase(*options).__to_sym
  def capitalize(*options) = __to_s.__capitalize(*options).__to_sym
  def swapcase(*options) = __to_s.__swapcase(*options).__to_sym
  def succ = __to_s.__succ.__to_sym
  alias next succ
  def casecmp(other) = other.__is_a?(Symbol) ? __to_s.__casecmp(other.__to_s) : nil
  def casecmp?(other) = other.__is_a?(Symbol) ? __to_s.__casecmp?(other.__to_s) : nil
end

class NilClass
  def to_a = []
  def to_h = {}
  def to_i = 0
  def to_f = 0.0
  def =~(other) = nil
  def ===(other) = __same_or_equal?(other) ? true : false
end

class TrueClass
  def ===(other) = __same_or_equal?(other) ? true : false
end

class FalseClass
  def ===(other) = __same_or_equal?(other) ? true : false
end
