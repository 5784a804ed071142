"""What training learned about each id, word and place, as further inputs for the committee."""
