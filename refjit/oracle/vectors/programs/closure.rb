# Two lambdas share the locals of a method that has returned.
def account
  balance = 0.0
  count = 0
  deposit = lambda do |amount|
    count += 1
    balance += amount
  end
  [deposit, -> { [count, balance] }]
end

deposit, report = account
100.times { |i| deposit.call(i < 90 ? 0.5 : i) }
p report.call
