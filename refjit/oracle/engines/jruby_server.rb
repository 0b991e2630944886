# Runs each program in a new JRuby runtime of one warm JVM, which cannot fork. server.py has the protocol.
require "jruby"

requests, replies, program, statistics = ARGV
requests = File.open(requests, "rb")
replies = File.open(replies, "wb")
ours = JRuby.runtime.instance_config

while (request = requests.sysread(1))
  next replies.syswrite("started 0\n") if request == "f"
  next replies.syswrite("ended 0\n") if request == "q"

  config = org.jruby.RubyInstanceConfig.new
  config.process_arguments([*ENV["RUBYOPT"].to_s.split, program].to_java(:string))
  config.compile_mode = ours.compile_mode
  config.disable_gems = ours.disable_gems?
  config.load_paths = ours.load_paths
  config.required_libraries.add_all(ours.required_libraries)
  runtime = org.jruby.Ruby.new_instance(config)
  before = runtime.getJITCompiler.getSuccessCount
  status = 0
  begin
    runtime.eval_scriptlet("load #{program.dump}") # a main script is compiled ahead of time, which is not counted
  rescue Exception, java.lang.Throwable => error
    warn "#{error.class}: #{error.message}"
    status = 1
  end
  replies.syswrite("compiled #{runtime.getJITCompiler.getSuccessCount - before}\n") unless statistics.empty?
  runtime.tear_down(false)
  replies.syswrite("ended #{status}\n")
end
