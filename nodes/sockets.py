"""What the nodes share: their menu and the scene's socket type."""

from comfy_api.latest import io

CATEGORY = "Stagewright"
SceneSocket = io.Custom("STAGEWRIGHT_SCENE")
