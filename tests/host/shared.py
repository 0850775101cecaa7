"""Rigs that are built once, for tests that leave their model as it is."""

import functools

from host.rigs import build

shared_rig = functools.cache(build)
