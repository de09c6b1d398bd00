# Each module loads when it is first used as an attribute of the package.
from . import decide as decide
from . import embed as embed
from . import rules as rules
from . import steps as steps
from . import undo as undo
from . import views as views
