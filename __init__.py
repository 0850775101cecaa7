"""Stagewright's entry point for ComfyUI."""

WEB_DIRECTORY = "web"


async def comfy_entrypoint() -> object:
    # Deferred, because test runners import this file on its own, where no relative import can resolve.
    from .nodes import StagewrightExtension
    from .sandbox.loader import SandboxLoader
    from .sandbox.ltx.loader import ltx_nodes

    return StagewrightExtension(SandboxLoader, *ltx_nodes())
