"""What lies between the committee and the answer: error scales, means, exposure and unknown values."""
