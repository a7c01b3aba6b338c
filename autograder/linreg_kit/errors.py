"""The two ways in which work is refused."""


class KitError(Exception):
    """A command cannot go on. The message names the cause and the way forward."""


class Unreadable(Exception):
    """One submission cannot be read. It gets a row with this message, and the rest go on."""
