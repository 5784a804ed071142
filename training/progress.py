"""How training tells its caller how far it is."""

from collections.abc import Callable

# Called with what is going on, and the share of the whole job that is done.
Progress = Callable[[str, float], None]
