"""Goals which say that emitted bytes do what their LIR says."""
