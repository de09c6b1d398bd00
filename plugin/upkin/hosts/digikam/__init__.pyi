# Each module loads when it is first used as an attribute of the package.
from . import changes as changes
from . import holdings as holdings
from . import peer as peer
