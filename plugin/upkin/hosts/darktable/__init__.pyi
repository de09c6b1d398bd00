# Each module loads when it is first used as an attribute of the package.
from . import holdings as holdings
