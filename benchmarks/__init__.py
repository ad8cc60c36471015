"""Speed, as ratios to a peer in the same run, on simulated data. docs/benchmarks.md has the method and the figures."""
