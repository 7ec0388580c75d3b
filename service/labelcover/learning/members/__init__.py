"""The models that `stack` weighs, one in each file."""
