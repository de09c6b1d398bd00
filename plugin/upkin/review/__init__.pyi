# Each module loads when it is first used as an attribute of the package.
from . import address as address
from . import launch as launch
from . import server as server
