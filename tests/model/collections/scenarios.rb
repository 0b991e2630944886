# Recursion
a = [1]; a << a; b = [1]; b << b; p a, a == b, a.eql?(b), a <=> b, attempt { a.flatten }, attempt { a.join }, a.flatten(1)
h = {}; h[:self] = h; g = {}; g[:self] = g; p h, h == g, [h, h]
a = [[]] * 2; p a, a.flatten, a.join("-"), [1, [], [2, [3]], nil].join("-")
o = Object.new; def o.inspect = raise("no"); a = [o]; p attempt { a.inspect }; a[0] = 1; p a

a = [1, [2]]; b = [a, [a, [a]], a]; p b.flatten, (0..4).map { b.flatten(it) }, b.flatten(-2); a << b; p attempt { b.flatten }, b.flatten(3)

# Keys
s = +"a"; h = { s => 1 }; s << "b"; p h, h.keys[0].frozen?, h["a"], h[s]
p({ 1 => :i, 1.0 => :f, true => :t, "1" => :s, [1] => :a, [1.0] => :b, nil => :n, false => :no, 0 => :z, 0.0 => :fz }.then { [it, it[-0.0], it[[1.0]], it[true]] })
h = { { a: 1, b: 2 } => 1, (1..2) => 2, Point.new(1, 2) => 3, Set[1] => 4 }; p h[{ b: 2, a: 1 }], h[1..2], h[1...2], h[Point.new(1, 2)], h[Point.new(1.0, 2)], h[Set[1]]
k = [1]; h = { k => 1 }; k << 2; h.rehash; p h[[1, 2]], h[[1]]
h = (1..9).to_h { [Key.new(it), it] }; h.delete(Key.new(3)); h[Key.new(7)] = 0; h[Key.new(11)] = 1; p h, h[Key.new(9)], h[Key.new(3)]
s = +"a"; h = { s => 1, 2 => 3 }; p h.assoc(s)[0].frozen?, h.assoc(2), h.assoc(4); 9.times { h[it] = 0 }; p h.assoc(s)[0].frozen?, h.assoc(2), h.assoc(:b)
h = {}.compare_by_identity; h["a".dup] = 1; h[s = "a".dup] = 2; p h.assoc(s), h.assoc("a"); 9.times { h[it] = 0 }; p h.assoc(s), h.assoc(1.0)
h = {}.compare_by_identity; h[[1]] = 1; h[[2]] = 2; h[[1]] = 3; p h.dup.transform_keys! { it }, h.transform_keys!([2] => 7)
p({ 1 => 2 }.assoc(1.0), (0..9).to_h { [it * 1.0, it] }.then { [it.assoc(-0.0), it.assoc(1)] })
o = Object.new; h = { o => 1, Integer => 2 }; p h[o], h[Object.new], h[Integer]
s = "a"; h = {}.compare_by_identity; h[s] = 1; h["a"] = 2; h[1.5] = 3; p h, h[s], h["a"], h[1.5], h.keys[0].equal?(s)
p [1, "a", [2.0]].hash == [1, "a", [2.0]].hash, [1, 2].hash == [2, 1].hash, { a: 1, b: 2 }.hash == { b: 2, a: 1 }.hash, (1..2).hash == (1...2).hash, [-1].hash == [-2].hash
p({ :a => 1, :a? => 2, :a= => 3, :+ => 4, :"a b" => 5, :A => 6, :@a => 7, :[] => 8, :é => 9, :== => 1, "s" => 2 })
p attempt { {}.fetch("x" * 80) }, (begin; { a: 1 }.fetch(:b); rescue KeyError => e; [e.key, e.receiver]; end)

# Defaults and construction
fib = Hash.new { |h, n| h[n] = n < 2 ? n : h[n - 1] + h[n - 2] }; p fib[40], fib.size, fib.fetch(99, :none), fib.dup[41]
c = Class.new(Hash) { def default(key) = [key] }; p c.new[1], c.new.values_at(2), c.new.dig(3, 0)
h = {}; h.default = 5; p h[1]; h.default_proc = proc { |_, k| k }; p h[1], h.default; h.default_proc = nil; p h[1], attempt { h.default_proc = 1 }
p attempt { Hash.new(1) { } }, Hash.new(capacity: 5), attempt { Hash.new(a: 1) }, Hash[[[1, 2], [3]]], Hash[1, 2], Hash[a: 1], attempt { Hash[1] }, attempt { Hash[[1]] }
p Array.new, Array.new(2), Array.new(2, :a), Array.new(3) { it * 2 }, Array.new([1]), Array.new(Pair.new), Array.new(3) { break :out }, Array.new(1.9)
p attempt { Array.new(-1) }, attempt { Array.new("a") }, attempt { Array.new(nil) }, attempt { Array.new(2**62) }, attempt { Array.new([1], 2) }
p Array(nil), Array([1]), Array(1..2), Array(a: 1), Array(1), Array(Pair.new), Array.try_convert(1), List[1].dup.class, List.new(2).class
p Range.new(1, 2, true), attempt { Range.new(1, "a") }, attempt { x = "a"; 1..x }, (1..2).frozen?, (1..2).dup.frozen?, (1..2).clone, Class.new(Range).new(1, 2).frozen?
p({ **nil, a: 1, **{ "b" => 2, a: 3 } }, attempt { x = 1; { **x } }, [*1..2, *nil, *{ a: 1 }], %i[a b].map(&{ a: 1 }))
o = Object.new; def o.to_hash = p({ a: 1, b: 2 }); p({ a: 1 } <= o, { a: 1 } < o, { a: 2 } < o, { a: 1 } >= o, { a: 1 } > o)
a = [1, 2, 3]; p a.dup.fill(2.5, 1, 4), a.dup.fill(2**70, 5, 2), a.dup.fill("a", 1, 1), a.dup.insert(5, 1), Array.new(2, +"a").map { it << "b" }

# Changes during iteration
a = [1, 2]; a.each { a << it * 2 if a.size < 6 }; p a, a.each_with_index { |_, i| a.pop if i.odd? }, a.inject { |s, x| a.pop; s + x }
h = { a: 1, b: 2, c: 3 }; h.each { |k, v| p [k, v]; h.delete(:b); h[:c] = 9 }; p attempt { h.each { h[:z] = 1 } }; h[:z] = 2; p h
h = { a: 1, b: 2 }; h.each { h.clear; p it }; h[:k] = 1; h.each { break }; h[:m] = 2; p h, attempt { h.each { h.rehash } }
a = [1, 2, 3, 4, 5]; a.reject! { raise "stop" if it == 4; it.odd? } rescue p a

# Which redefinitions are noticed
c = Class.new(Array) { def each = yield(:own) }; a = c[1, 2]; p a.map { it }, a.each_with_index.to_a, a.inject(0) { |_, x| x }, a.sum, a.min_by { 0 }, a.include?(2), a.first, a.to_a
c = Class.new(Array) { def size = 0; def [](*) = :no; def <<(_) = :no }; a = c[3, 1]; p a.map { it }, a.select { true }, a.sum, a.sort, a.each_with_index.to_a, a.inspect
c = Class.new(Range) { def each = yield(7) }; r = c.new(1, 3); p r.to_a, r.map { it }, r.sum, r.first(1), r.size
c = Class.new(Hash) { def [](_) = :no; def []=(_, _); end }; h = c[a: 1]; p h.fetch(:a), h.merge(b: 2), h.values_at(:a)
o = Plain.new(1, 2, 3); def o.size = p(1); p o.each_slice(2).to_a, o.each_cons(2).to_a, o.each_cons(1).to_a

# Enumerators
e = [1, 2].each; p e.next, e.peek, e.next, attempt { e.next }, e.rewind.next; e = 3.times; loop { p e.next }
p loop { [].each.next }, (e = [1].each; loop { e.next }), (e = 1.times; loop { e.next })
p %w[a b].each.with_index(1).map { |s, i| s * i }, %w[a b].map.with_index { |s, i| [s, i] }, [1, 2, 3].select.with_index { |_, i| i.odd? }, 3.times.map.with_index(1).to_a
fib = Enumerator.new { |y| a, b = 0, 1; loop { y << a; a, b = b, a + b } }; p fib.take(6), fib.find { it > 20 }, fib.each_slice(2).first(2), fib.size
p Enumerator.new(2) { |y| [1, 2].each(&y) }.then { [it.size, it.to_a] }
o = Object.new; def o.walk(n, by: 1) = block_given? ? yield(n, by) : to_enum(:walk, n, by:) { n }; p o.walk(2, by: 3).to_a, o.walk(4).size
p (1..).lazy.map { it * 2 }.select { it % 3 == 0 }.first(2), (1..Float::INFINITY).first(2), (1..).step(5).first(2), (1..).each_cons(2).first, loop.size
p 1.step(10, 4).to_a, 1.0.step(2.0, 0.5).map { it }, 1.step(by: 2).first(2), 10.downto(7).size, "ab".each_char.with_index.to_a, 5.times.each_slice(2).map(&:sum)
[{ a: 1, b: 2 }, {}].each { |h| p h.each.first, h.each_pair.first, h.each_key.first, h.each_value.first, h.lazy.first, h.lazy.drop(1).first, h.map.first, attempt { h.to_enum(:each_key, 1).first } }
h = { a: 1 }; e, l = h.each_key, h.lazy; def h.each_key = yield(5); def h.each = yield(6); p e.first, l.first; def e.each = yield(7); p e.first

def two(a, b) = [b, a]; p({ a: 1 }.map(&method(:two)), [1].zip([2], &method(:two)), attempt { { a: 1 }.each(&method(:two)) }, Hash.try_convert(1))
p({ a: 1 }.find(&->(k, v = 2) { p [k, v] }), { a: 1 }.map(&->(k, v = 2) { [k, v] }), (..3).last(2), [1, 2].each_with_index.select(&->(a, b) { b > 0 }))

p [1, 0.5, 2].sum(0.5) { p it }, [1, 0.5].sum { p it }, (...3).max, [].fill(0, 3..1), [].fill(0, 3, 0), [1].each.with_index(1e20).to_a

# Size without cost
p (1..10**12).sum, (1..10**12).size, (1..10**12).include?(5), (1..10**12).max, (1..10**12).last(2), (1..10**12).bsearch { it * it > 10**15 }, (1..10**12).count
p [1, 2, 3].permutation.to_a, [1, 2, 3, 4].combination(2).to_a, [1, 2].product([3], [4, 5]), [0.1] * 3 == [0.1] * 3, [1e300].include?(1e300)
