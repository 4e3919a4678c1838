"""Speed, memory and accuracy, each measured beside its peer. See docs/reference/benchmarks.md."""
