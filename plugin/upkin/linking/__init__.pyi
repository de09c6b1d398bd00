# Each module loads when it is first used as an attribute of the package.
from . import circumstances as circumstances
from . import groups as groups
from . import pairs as pairs
from . import regroup as regroup
