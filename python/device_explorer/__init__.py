"""Shows what accelerators you have, how they are wired, and where TensorFlow and JAX will put your work.

Each function runs the command of its name and returns a `Report`. No framework is imported until one is needed.
"""

from typing import TYPE_CHECKING

from ._commands import (
    assign,
    cluster,
    collective,
    devices,
    diagnose,
    links,
    mesh,
    name,
    place,
    probe,
    program,
    snapshot,
    topology,
)
from ._errors import InputError
from ._make_mesh import make_mesh
from ._report import Report

__all__ = [
    "InputError",
    "Report",
    "assign",
    "cluster",
    "collective",
    "devices",
    "diagnose",
    "links",
    "make_mesh",
    "mesh",
    "name",
    "place",
    "probe",
    "program",
    "show",
    "snapshot",
    "topology",
]

if TYPE_CHECKING:
    from ._widget import show
else:

    def show(source=None, **attributes):
        """Show the page's element as a notebook widget. Needs the extra `widget`, which is anywidget."""
        from ._widget import show

        return show(source, **attributes)


del TYPE_CHECKING
