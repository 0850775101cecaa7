"""The V3 nodes and the editor's routes. They convert, call the library and wrap its answer."""

from comfy_api.latest import ComfyExtension, io

from ..stagewright.host.graphvid import folders
from . import (
    attention,
    director,
    drag,
    exports,
    graphvid,
    importer,
    mark_labels,
    noise_flow,
    preview,
    routes,
    scene_builder,
    takes,
    train,
)
from .ranges import within_ranges


class StagewrightExtension(ComfyExtension):
    def __init__(self, *extra_nodes: type[io.ComfyNode]) -> None:
        self.extra_nodes = extra_nodes

    async def on_load(self) -> None:
        routes.register()
        folders.register()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        modules = (
            director,
            scene_builder,
            importer,
            preview,
            attention,
            noise_flow,
            graphvid,
            train,
            exports,
            takes,
            mark_labels,
            drag,
        )
        return [within_ranges(node) for module in modules for node in module.NODES] + list(self.extra_nodes)
