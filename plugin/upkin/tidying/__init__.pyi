# Each module loads when it is first used as an attribute of the package.
from . import moves as moves
from . import plan as plan
from . import tidy as tidy
from . import trash as trash
