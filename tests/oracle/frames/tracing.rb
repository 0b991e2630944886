# The frames under a TracePoint's handler.
def a(x)
  # c

  y = x + 1
  if y > 1
    3
  else
    4
  end
end
def b(x) = x
def c; end
def d(x)
  x += 1
  x
ensure
  y = 2
end
def e(x)
  while x > 0 do x -= 1 end
  case x
  when 0 then 1
  else 2
  end
end
def g
  @a = 1
  nil
end
def h(x)
  foo = [1].map { _1 }
  x && foo
rescue
  3
end
t = TracePoint.new(:call, :return) do |tp|
  z = tp.event
end
t.enable
a(0); a(1); b(1); c; d(1); e(1); g; h(nil); h(1)
t.disable
