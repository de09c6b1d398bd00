"""The front door."""

from upkin.api.browsing import Browsing
from upkin.api.deciding import Deciding
from upkin.api.following import Following
from upkin.api.grouping import Grouping
from upkin.api.history import Undo
from upkin.api.scanning import Scanning
from upkin.api.searching import Searching
from upkin.api.setting_up import SettingUp
from upkin.api.splitting import Splitting
from upkin.api.thumbnails import Thumbnails
from upkin.api.tidying import Tidying


class Library(
    Scanning,
    Searching,
    Grouping,
    Undo,
    Tidying,
    Splitting,
    Following,
    SettingUp,
    Browsing,
    Deciding,
    Thumbnails,
):
    """The user's photo library: the same index, journal and settings as the commands use."""
