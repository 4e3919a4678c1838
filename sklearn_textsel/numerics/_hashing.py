"""What the kernels' hash tables share."""

# 2**64 divided by the golden ratio, as a signed integer. Multiplying by it spreads keys evenly over the high bits.
HASH_MULTIPLIER = -7046029254386353131
