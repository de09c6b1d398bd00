# Each module loads when it is first used as an attribute of the package.
from . import commands as commands
from . import doctor as doctor
from . import installer as installer
from . import purge as purge
from . import service as service
