"""The front door."""

from upkin.api.following import Following
from upkin.api.grouping import Grouping
from upkin.api.history import Undo
from upkin.api.scanning import Scanning
from upkin.api.searching import Searching
from upkin.api.setting_up import SettingUp
from upkin.api.tidying import Tidying


class Library(Scanning, Searching, Grouping, Undo, Tidying, Following, SettingUp):
    """The user's photo library: the same index, journal and settings as the commands use."""
