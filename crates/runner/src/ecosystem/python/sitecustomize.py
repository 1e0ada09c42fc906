"""Makes a Python that a measured test starts set marks too. Python imports this as it starts."""

import os
import sys

if "FAULTWISE_MARKS" in os.environ and sys.version_info >= (3, 8):  # noqa: UP036
    import faultwise_probes

    faultwise_probes.start_in_child()

# This module hides any other of its name, so it runs that one.
own_folder = os.path.dirname(__file__)
for folder in sys.path:
    other = os.path.join(folder, "sitecustomize.py")
    if folder != own_folder and os.path.isfile(other):
        with open(other, "rb") as file:
            code = compile(file.read(), other, "exec")
        __file__ = other
        exec(code)
        break
