# An exception leaves a block through an ensure clause, and is rescued with the method's Floats intact.
def share(total, parts)
  done = 0.0
  parts.each do |part|
    done += total / part
  ensure
    done += 0.125
  end
  done
rescue ZeroDivisionError => error
  [done, error.message]
end

100.times { share(12, [1, 2, 3]) }
p share(12, [1, 2, 3]), share(12, [4, 0, 2])
