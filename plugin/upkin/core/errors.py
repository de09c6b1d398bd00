"""Expected failures. Each message names what failed, its cause and, if any, the remedy."""


class UpkinError(Exception):
    """A command cannot go on. The command line prints the message and exits with status 2."""

    @staticmethod
    def of(error: OSError) -> "UpkinError":
        return UpkinError(f"{error.filename}: {error.strerror}" if error.filename else str(error))


class PhotoError(UpkinError):
    """One photo cannot be read. The message is the cause alone; the caller adds the path."""


class IncompleteError(PhotoError):
    """The file is empty or ends early, as it does while it is being copied."""


class UnreachableError(PhotoError):
    """The fault may not lie in the file's bytes, so it may work later without changing."""


class SidecarError(UpkinError):
    """A sidecar cannot be read or written, and has been left as it was."""


class SidecarChangedError(SidecarError):
    """Another program changed the sidecar since it was read. Read it again and retry."""


class GalleryBusyError(UpkinError):
    """A gallery cannot take a change now, and has been left as it was."""


class IndexDamagedError(UpkinError):
    """The index was damaged and has been discarded. The command can start again on a new one."""
