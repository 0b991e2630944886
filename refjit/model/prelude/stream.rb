# The only IO is standard output.
class IO
  def puts(*values) = Kernel.__puts(*values)
  def print(*values) = Kernel.__print(*values)
  def printf(*values) = Kernel.__print(__format(*values))
  def flush = self
  def inspect = "#<IO:<STDOUT>>"
  def sync=(setting)
    setting
  end

  def write(*values)
    text = values.__map { |value| value.__as_string }.__join
    Kernel.__print(text)
    text.__bytesize
  end

  def <<(value)
    __write(value)
    self
  end
end
