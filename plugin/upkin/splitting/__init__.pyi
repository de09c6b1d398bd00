# Each module loads when it is first used as an attribute of the package.
from . import pages as pages
from . import split as split
