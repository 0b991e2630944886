# Objects with Float fields, in nested loops over ranges.
Body = Struct.new(:x, :y, :vx, :vy, :mass)

def advance(bodies, dt)
  (0...bodies.size).each do |i|
    a = bodies[i]
    (i + 1).upto(bodies.size - 1) do |j|
      b = bodies[j]
      dx, dy = a.x - b.x, a.y - b.y
      distance = Math.sqrt(dx**2 + dy**2)
      pull = dt / [distance * distance * distance, 0.01].max
      a.vx -= dx * b.mass * pull
      a.vy -= dy * b.mass * pull
      b.vx += dx * a.mass * pull
      b.vy += dy * a.mass * pull
    end
  end
  bodies.each_with_index do |body, i|
    body.x += body.vx * dt
    body.y += body.vy * dt
  end
end

bodies = Array.new(6) { |i| Body.new(i * 1.5, (i % 3) * 2.0, 0.1 * i, -0.05 * i, 1.0 + i) }
500_000.times { advance(bodies, 0.001) }
printf("%.6f\n", bodies.sum(&:x))
