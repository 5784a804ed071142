"""What sizes a forecast's intervals: for steps, for counts and for sums."""
