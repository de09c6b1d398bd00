# Each module loads when it is first used as an attribute of the package.
from . import annotations as annotations
from . import deletions as deletions
from . import embed as embed
from . import matching as matching
from . import orient as orient
from . import scan as scan
from . import similar as similar
