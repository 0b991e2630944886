"""What each processor's instructions mean in z3, and do in unicorn."""
