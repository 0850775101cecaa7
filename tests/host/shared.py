"""Rigs that are built once, for tests that leave their model as it is."""

import atexit
import functools

from host.rigs import build

shared_rig = functools.cache(build)
atexit.register(shared_rig.cache_clear)  # a ModelPatcher cannot be deleted once its module has gone
