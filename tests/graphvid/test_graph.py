import numpy as np
import pytest
import torch

from stagewright.errors import StagewrightError
from stagewright.graphvid.card import Sizes
from stagewright.graphvid.encoder import GraphEncoder
from stagewright.graphvid.features import Encoders, Features, extract
from stagewright.graphvid.graph import Edge, graph_of
from stagewright.scene import validate_scene


def thing(name, *corners, side=0.2, **fields):
    times = np.linspace(0, 1, len(corners)).tolist()
    keys = [{"t": t, "box": [x, y, x + side, y + side]} for t, (x, y) in zip(times, corners, strict=True)]
    return {"id": name, "label": name, "keys": keys, **fields}


def graph(*objects, relations=(), aspect=1.0, drawn_at=None):
    return graph_of(validate_scene({"objects": objects, "relations": relations, "aspect": drawn_at}), aspect)


def test_relations_are_directed_edges_and_move_nothing():
    relations = [
        {"source": "b", "target": "a", "action": "pushes"},
        {"source": "a", "target": "a", "action": "wags its tail"},
    ]
    made = graph(thing("a", (0.1, 0.1)), thing("b", (0.6, 0.6)), relations=relations)
    assert made.edges == (Edge(1, 0, "pushes"), Edge(0, 0, "wags its tail"))
    assert made.sentences() == ["b pushes a", "a wags its tail"]
    assert made.notes == ()


@pytest.mark.parametrize(
    ("corners", "action"),
    [
        ([(0.1, 0.4), (0.7, 0.42)], "moves right"),
        ([(0.5, 0.7), (0.5, 0.6)], "moves up"),
        ([(0.7, 0.1), (0.2, 0.6)], "moves down and left"),
        ([(0.7, 0.7), (0.2, 0.7), (0.2, 0.2)], "moves left, then up"),
        ([(0.1, 0.4), (0.7, 0.4), (0.1, 0.4)], "moves right, then left"),
        ([(0.5, 0.4), (1.6, 0.4)], "moves right"),
    ],
)
def test_an_arrow_is_a_solo_action(corners, action):
    made = graph(thing("a", *corners))
    assert made.edges == (Edge(0, 0, action),)
    assert action in made.notes[0]


def test_a_box_that_swells_grows():
    keys = [{"t": 0, "box": [0.4, 0.4, 0.6, 0.6]}, {"t": 1, "box": [0.3, 0.3, 0.7, 0.7]}]
    assert graph({"id": "a", "label": "a", "keys": keys}).edges == (Edge(0, 0, "grows"),)


def test_whatever_is_left_out_is_reported():
    made = graph(
        thing("late", (0.1, 0.1), visible=[0.5, 1]),
        thing("outside", (-0.5, 0.1), (0.5, 0.1)),
        thing("brief", (0.4, 0.1), visible=[0, 0.5]),
        thing("far", (0.7, 0.1), depth=2),
        thing("shaky", (0.4, 0.6), (0.41, 0.6)),
        relations=[
            {"source": "late", "target": "far", "action": "hits"},
            {"source": "brief", "target": "far", "action": "lifts", "span": [0.2, 0.4]},
        ],
    )
    assert made.labels == ("brief", "far", "shaky")
    assert made.edges == (Edge(0, 1, "lifts"),)
    subjects = ["'late'", "'outside'", "'brief'", "'far'", "'shaky'", "late hits far", "brief lifts far"]
    assert all(subject in note for subject, note in zip(subjects, made.notes, strict=True))


def test_boxes_follow_the_centre_crop():
    made = graph(thing("edge", (0, 0.4)), thing("middle", (0.4, 0.4)), drawn_at=2.0)
    assert made.labels == ("middle",)
    assert made.boxes == pytest.approx(np.array([[0.3, 0.4, 0.7, 0.6]]))
    with pytest.raises(StagewrightError, match="no object in the first frame"):
        graph()


def test_a_region_pools_the_cells_under_its_box_however_small():
    picture = torch.arange(16.0).view(1, 4, 4)
    encoders = Encoders(None, lambda phrases: [torch.full((2, 3), len(phrase)) for phrase in phrases])
    made = extract(graph(thing("a", (0.3, 0.05), side=0.4), thing("bb", (0.5, 0.5), side=1e-4)), picture, encoders)
    assert made.visual.tolist() == [[3.5, 6], [10, 10]]
    assert made.labels[:, 0].tolist() == [1, 2]
    assert made.ends.shape == (0, 2)


def random_features(nodes, edges, visual=12, text=8):
    ends = torch.randint(nodes, (edges, 2))
    boxes = torch.rand(nodes, 2, 2).sort(1).values.flatten(1)
    return Features(torch.randn(nodes, visual), torch.randn(nodes, text), boxes, torch.randn(edges, text), ends)


def small_encoder(**design):
    torch.manual_seed(0)
    encoder = GraphEncoder(Sizes(width=16, visual_width=12, text_width=8, context_width=8, **design))
    torch.nn.init.normal_(encoder.to_mark[-1].weight)
    return encoder


def test_a_graph_is_encoded_alike_in_any_company():
    encoder = small_encoder()
    graphs = [random_features(nodes, edges) for nodes, edges in ((3, 2), (1, 0), (30, 45), (2, 0))]
    together = encoder(graphs, 3, 5)
    for row, features in enumerate(graphs):
        alone = encoder([features], 3, 5)
        assert alone.mask.sum() == len(features.boxes) + len(features.ends)
        torch.testing.assert_close(together.tokens[row, together.mask[row]], alone.tokens[0])
        torch.testing.assert_close(together.marks[row], alone.marks[0])


@pytest.mark.parametrize(("ablation", "heard"), [("none", [True, True, False]), ("no-edges", [False] * 3)])
def test_both_ends_of_an_edge_hear_which_way_it_runs(ablation, heard):
    encoder, features = small_encoder(ablation=ablation), random_features(3, 1)
    ways = [Features(**{**vars(features), "ends": torch.tensor([ends])}) for ends in ([0, 1], [1, 0])]
    first, second = encoder(ways, 2, 2).tokens[:, :3]
    assert ((first - second).abs().amax(1) > 1e-3).tolist() == heard


def test_a_mark_lies_under_its_box():
    encoder = small_encoder()
    features = Features(**{**vars(random_features(1, 0)), "boxes": torch.tensor([[0.25, 0.5, 0.625, 1]])})
    weight = encoder([features], 2, 4).marks[0, :, 0].norm(dim=0)
    torch.testing.assert_close(weight / weight.max(), torch.tensor([[0, 0, 0, 0], [0, 1, 0.5, 0]]))


def test_the_papers_sizes():
    sizes = Sizes(visual_width=8192, text_width=2560, context_width=4096, marks=False)
    assert (sizes.width, sizes.layers, sizes.max_nodes, sizes.rank, sizes.alpha) == (512, 2, 30, 128, 32)
    encoded = GraphEncoder(sizes)([random_features(30, 5, 8192, 2560)], 9, 16)
    assert encoded.tokens.shape == (1, 35, 4096)
    assert not encoded.marks.any()
