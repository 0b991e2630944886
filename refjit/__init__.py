"""A speculative JIT for Ruby whose deoptimization is proved and checked."""
