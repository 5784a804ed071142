"""What the calendar, holidays and drivers do to all series alike, or to all of one kind."""
