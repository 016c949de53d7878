"""SQL and analyses over huge traces of parallel programs.

Long calls release the GIL, and Ctrl+C stops them.
"""

from ._table import Table
from ._trace import Trace, TraceWarning, analyses, open
from ._tracescape import QueryError, TraceError, __version__

__all__ = ["QueryError", "Table", "Trace", "TraceError", "TraceWarning", "__version__", "analyses", "open"]
