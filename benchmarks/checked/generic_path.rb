# Hashes and Strings, whose steps compiled code hands to the interpreter.
WORDS = %w[ash birch cedar elm fir oak pine yew]

def tally(counts, n)
  weight = 0.0
  text = +""
  n.times do |i|
    word = WORDS[i % 8]
    counts[word] = counts.fetch(word, 0) + 1
    text << word
    weight += word.size * 0.5
  end
  weight + text.size
end

counts = {}
total = 0.0
100.times { total += tally(counts, 32) }
p total, counts
