"""What a cell means, by a rule that was fixed at training: a number, a time or a label."""
