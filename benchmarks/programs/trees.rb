# Allocation: binary trees that really escape, a Hash and Strings.
def tree(depth) = depth == 0 ? [nil, nil] : [tree(depth - 1), tree(depth - 1)]
def count(node) = node[0] ? 1 + count(node[0]) + count(node[1]) : 1

nodes = 0
40.times { nodes += count(tree(13)) }
names = Hash.new(0)
20_000.times { |i| names["n#{i % 100}"] += 1 }
p nodes, names.size
