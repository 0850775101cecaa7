import base64
import io
import json
import shutil

import pytest
import torch
from director.stand_in import StandIn, chat, refusal
from graphvid import tiny
from PIL import Image
from training.filming import burst, film, frame

from stagewright.cli import main
from stagewright.errors import StagewrightError
from stagewright.training.dataset import Dataset, clip_path

RESTING, ARRIVED = [8 / 192, 0.125, 32 / 192, 0.3125], [136 / 192, 0.125, 160 / 192, 0.3125]
SQUARE = {"id": "square", "label": "red square", "keys": [{"t": 0, "box": RESTING}]}
TRACK = [{"t": t, "box": box} for t, box in ((0, RESTING), (0.5, RESTING), (0.75, ARRIVED), (1, ARRIVED))]
FOUND = {
    "prompt": "a guess",
    "objects": [
        {"id": "square", "label": "red square", "box": {"left": 40, "top": 125, "right": 170, "bottom": 310}},
        {"id": "cup", "label": "cup", "box": {"left": 600, "top": 100, "right": 990, "bottom": 900}},
    ],
    "relations": [{"source": "cup", "action": "lifts", "target": "square"}],
}
SEEN = {"prompt": "a square slides", "relations": [{"source": "square", "action": "approaches", "target": "cup"}]}


@pytest.fixture
def videos(tmp_path):
    return burst(tmp_path / "videos" / "a.mp4").parent


def describe(path, **fields):
    path.write_text(json.dumps({"prompt": "a square", "objects": [SQUARE], **fields}))


def build(videos, *options, code=0):
    out = videos.parent / "data"
    size = ["--width=96", "--height=64", "--frames=17"]
    assert main(["dataset", str(videos), str(out), "--loader=graphvid.tiny:load", *size, *options]) == code
    return Dataset(out) if code == 0 else None


def asking(server, folder):
    profiles = folder.parent / "profiles.json"
    profiles.write_text(json.dumps({"eyes": {"url": f"{server.url}/v1", "model": "vision"}}))
    return ["--llm=eyes", f"--profiles={profiles}"]


def test_a_tracked_scene_is_cut_to_the_window_of_most_motion(videos):
    relations = [
        {"source": "square", "target": "square", "action": "rests", "span": [0, 0.3]},
        {"source": "square", "target": "square", "action": "slides", "span": [0.5, 0.75]},
    ]
    describe(videos / "a.json", objects=[SQUARE | {"keys": TRACK}], relations=relations)
    dataset = build(videos)
    [entry] = dataset.index.clips
    assert entry.start == pytest.approx(2, abs=0.13)
    assert entry.actions == ("red square moves right", "red square slides")
    left = RESTING[0] + max(entry.start - 2, 0) * (ARRIVED[0] - RESTING[0])
    assert dataset[0].graph.boxes[0, 0].item() == pytest.approx(left, abs=0.01)
    assert dataset[0].latent.shape == (128, 3, 2, 3)
    assert not entry.model_labelled


def test_boxes_on_the_first_frame_pin_the_clip_there(videos):
    describe(videos / "a.json", relations=[{"source": "square", "target": "square", "action": "slides"}])
    [entry] = build(videos).index.clips
    assert entry.start == 0
    assert "1.0 s of 4.0 s, and a relation has no span" in entry.notes[0]


def test_what_cannot_be_used_is_skipped_with_its_reason(videos, capsys):
    whole = (videos / "a.mp4").read_bytes()
    files = {"cut.mp4": whole[: len(whole) // 2], "empty.MOV": b"", "words.avi": b"hello", "bad scene.mp4": whole}
    for name, content in (files | {"bare.mp4": whole, "._a.mp4": b"a Mac's companion file"}).items():
        (videos / name).write_bytes(content)
    film(videos / "día 2" / "pan.mp4", [frame(8, pan=n) for n in range(33)])
    for name in ("a", "cut", "empty", "words", "día 2/pan"):
        describe(videos / f"{name}.json")
    (videos / "bad scene.json").write_text("{")
    index = build(videos).index
    assert [entry.source for entry in index.clips] == ["a.mp4"]
    reasons = {"bad scene.mp4": "not valid JSON", "bare.mp4": "no bare.json", "día 2/pan.mp4": "camera moves"}
    reasons |= dict.fromkeys(("cut.mp4", "empty.MOV", "words.avi"), "cannot be read")
    assert {skip.source: reasons[skip.source] in skip.reason for skip in index.skipped} == dict.fromkeys(reasons, True)
    assert capsys.readouterr().err.count("Skipped ") == 6
    with Image.open(videos.parent / "data" / "contact-sheet-001.jpg") as sheet:
        assert sheet.size == (864, 184)


def test_a_second_run_does_only_what_has_changed(videos):
    shutil.copy(videos / "a.mp4", videos / "b.mp4")
    for name in "ab":
        describe(videos / f"{name}.json")
    first = build(videos)
    kept, prompt = clip_path(first.folder, first.index.clips[0].key), first[1].prompt
    written = kept.stat().st_mtime_ns
    (first.folder / "dataset.json").unlink()  # as after a kill
    (videos / "b.txt").write_bytes("a red ball\r\nsits".encode("utf-16"))
    second = build(videos)
    assert second.index.clips[0] == first.index.clips[0] and kept.stat().st_mtime_ns == written
    with torch.inference_mode():
        expected = tiny.encoders_of(tiny.clip(), None).text(["a red ball sits"])[0]
    assert len(expected) != len(prompt) and torch.equal(second[1].prompt, expected.half())


def test_a_vision_model_labels_what_it_is_shown_to_happen(videos):
    stranger = SEEN | {"relations": [{"source": "hand", "action": "holds", "target": "cup"}]}
    with StandIn(chat(FOUND), chat(stranger), chat(SEEN)) as server:
        dataset = build(videos, *asking(server, videos))
        assert build(videos, *asking(server, videos)).index == dataset.index
    [entry] = dataset.index.clips
    assert entry.model_labelled and entry.actions == ("red square approaches cup",)
    assert dataset[0].graph.boxes[0].tolist() == pytest.approx([0.04, 0.125, 0.17, 0.31])
    urls = [body["messages"][1]["content"][0]["image_url"]["url"] for body in server.bodies]
    sizes = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size for url in urls]
    assert sizes == [(96, 64), (200, 204), (200, 204)]  # the first frame, the storyboard, and its repair


def test_a_refusing_server_stops_the_run_and_is_asked_again_later(videos, capsys):
    for name in "bcd":
        shutil.copy(videos / "a.mp4", videos / f"{name}.mp4")
    with StandIn(refusal("no", 401)) as server:
        build(videos, *asking(server, videos), code=1)
    assert len(server.requests) == 3 and "refused the key" in capsys.readouterr().err
    with StandIn(*[chat(FOUND), chat(SEEN)] * 4) as server:
        assert len(build(videos, *asking(server, videos))) == 4


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--frames=80", "Use 73 or 81"),
        ("--width=500", "width is 500"),
        ("--llm=smollm2-360m", "cannot see"),
        ("--loader=nowhere:load", "was not found"),
        ("--fps=16", "All 1 videos"),
    ],
)
def test_the_command_names_what_is_wrong(videos, capsys, option, words):
    build(videos, option, code=1)
    assert words in capsys.readouterr().err


def test_a_newer_data_set_asks_for_an_update(tmp_path):
    (tmp_path / "dataset.json").write_text('{"version": 2, "shards": []}')
    with pytest.raises(StagewrightError, match=r"version 2.*Update the pack"):
        Dataset(tmp_path)
