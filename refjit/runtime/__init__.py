"""The running machine: memory, heap, CPU, tiering, invalidation and chain deopt."""
