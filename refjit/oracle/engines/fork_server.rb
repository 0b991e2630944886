# Runs programs in forks of one started engine. server.py has the protocol.
#
# The loops are at the top level and call only methods written in C, so the JIT compiles nothing of the server's.
requests, replies, program, statistics, compiled, wanted = ARGV.slice!(0..)
requests = File.open(requests, "rb")
replies = File.open(replies, "wb")
compiled = compiled.to_sym
counts = !statistics.empty?
counts_all = wanted == "all"
$0 = program

# Bound now, before a program can redefine them.
core = Object.new
core.define_singleton_method(:statistic, &eval(statistics)) if counts
core.define_singleton_method(:reply, &replies.method(:syswrite))
core.define_singleton_method(:format, &Kernel.method(:format))
core.define_singleton_method(:flush, &STDOUT.method(:flush))
core.define_singleton_method(:exit, &Process.method(:exit!))
report = lambda do
  core.flush
  core.reply(core.format("compiled %d\n", core.statistic(compiled))) if counts
  core.reply(core.format("counters %s\n", core.statistic.to_a.join(" "))) if counts_all
rescue Exception
  # The program has broken what this needs, and so goes uncounted.
end
old_constants = Object.constants
old_methods = Object.instance_methods(false) + Object.private_instance_methods(false)
GC.start

while requests.sysread(1)
  break unless (child = fork)

  status = Process.wait2(child)[1]
  core.reply("ended #{status.exitstatus || -status.termsig}\n")
end

core.reply("started #{Process.pid}\n")
at_exit do
  report.call
  core.exit(0) unless $! # tearing the engine down takes as long as a program
end
until (request = requests.sysread(1)) == "q"
  is_last = request == "l"
  load program
  break if is_last

  report.call
  added = Object.constants - old_constants
  Object.send(:remove_const, added.pop) until added.empty?
  Object.send(:remove_method, *(Object.instance_methods(false) + Object.private_instance_methods(false) - old_methods))
  core.reply("done\n")
end
