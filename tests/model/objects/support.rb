# Put before each program in this directory. Prints the block's value, or the exception that it raises.
def try
  p yield
rescue Exception => error
  puts "#{error.class}: #{error.message}"
end
