"""What the LIR means, and goals about the sequences that the compiler emits in it."""
