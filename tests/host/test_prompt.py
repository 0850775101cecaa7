"""Labels are found in the tokens of each family's real tokenizer."""

import copy
from pathlib import Path

import pytest
import torch
from host.rigs import OBJECTS, build, scene_of

from harness.inprocess import pack_module, run_node


def clip_of(name):
    """Under transformers 5, ComfyUI's Llama tokenizer loses spaces. Here it is loaded as transformers 4 loads it."""
    clip = build(name).clip
    if name == "hunyuan":
        import comfy.text_encoders.llama
        from transformers import PreTrainedTokenizerFast

        clip = clip.clone()
        clip.tokenizer = copy.copy(clip.tokenizer)
        clip.tokenizer.llama = copy.copy(clip.tokenizer.llama)
        folder = Path(comfy.text_encoders.llama.__file__).with_name("llama_tokenizer")
        clip.tokenizer.llama.tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    return clip


@pytest.fixture(
    scope="module", params=["wan", "ltx", "ltx-2", "hunyuan", "hunyuan 1.5", "cogvideox", "minimax", "sd15", "sdxl"]
)
def clip(request):
    return clip_of(request.param)


def token_ids(clip, text):
    """Those of the stream that the model attends to, and its tokenizer."""
    streams = clip.tokenize(text)
    stream = "llama" if "llama" in streams else next(iter(streams))
    tokenizer = getattr(clip.tokenizer, f"clip_{stream}", None) or getattr(clip.tokenizer, stream)
    return [token for chunk in streams[stream] for token, _ in chunk], tokenizer


def encode(clip, prompt, *labels):
    """The encoded prompt, and each label's tokens as the tokenizer's own decoder spells them, without spaces."""
    encoded = pack_module("stagewright.host.prompt").encode_prompt(clip, prompt, labels)
    ids, tokenizer = token_ids(clip, encoded.text)
    ids = ids[-encoded.conditioning[0][0].shape[1] :]  # less a cropped template, or padding on the left
    positions = encoded.conditioning[0][1]["stagewright_words"].positions
    return encoded, ["".join(tokenizer.decode([ids[i] for i in own]).lower().split()) for own in positions.values()]


@pytest.mark.parametrize(
    ("prompt", "labels", "expected"),
    [
        ("A Brown Dog chases the red ball.", ["a brown dog", "Red  Ball"], {"browndog", "redball"}),
        ("a catalog and a cat, scattered", ["cat"], {"cat"}),
        ("an assistant and a user look at objects", ["assistant", "user", "object"], {"assistant", "user", "objects"}),
        ('a dog by a sign:\n"OPEN"', ["dog", "sign"], {"dog", "sign"}),
        ("three puppies and two men", ["puppy", "puppy", "man"], {"puppies", "men"}),
        ("a dog meets a brown dog", ["dog", "brown dog"], {"dog", "browndog"}),
        ("a brown dog runs; the dog barks", ["brown dog"], {"browndogdog"}),
        ("a black-and-white cow", ["black and white cow"], {"black-and-whitecow"}),
        ("un café chaud", ["café"], {"café"}),
        ("word " * 74 + "brown dog " + "word " * 30, ["brown dog"], {"browndog"}),
    ],
)
def test_labels_own_their_words(clip, prompt, labels, expected):
    encoded, words = encode(clip, prompt, *labels)
    assert (set(words), encoded.text, encoded.appended) == (expected, prompt, [])


@pytest.mark.parametrize(
    ("prompt", "text"),
    [("a dog runs.", "a dog runs, red ball"), ("", "dog, red ball"), ("dog (fast", "dog (fast, red ball")],
)
def test_a_missing_label_is_appended(clip, prompt, text):
    encoded, words = encode(clip, prompt, "dog", "red ball")
    assert (encoded.text, set(words), encoded.appended[-1]) == (text, {"dog", "redball"}, "red ball")


@pytest.mark.parametrize("name", ["wan", "ltx", "hunyuan", "cogvideox", "sd15", "sdxl"])
def test_weights_are_no_part_of_a_label_where_the_encoder_reads_them(name):
    encoded, words = encode(clip_of(name), "a (brown:1.3) dog and (the red ball)", "brown dog", "(red ball:1.2)")
    assert (set(words), encoded.appended) == ({"browndog", "redball"}, [])


@pytest.mark.parametrize("name", ["wan", "ltx-2", "hunyuan", "hunyuan 1.5", "minimax", "sd15"])
def test_scripts_that_are_spelled_in_bytes(name):
    clip = clip_of(name)
    assert set(encode(clip, "一只小狗追红球", "小狗", "红球")[1]) == {"小狗", "红球"}
    encoded, words = encode(clip, "Кот, который спит", "кот")
    assert (words, encoded.appended) == (["кот"], [])


def test_a_word_of_the_template_is_not_the_prompts():
    for name in ("hunyuan", "hunyuan 1.5"):
        assert encode(build(name).clip, "a dog", "camera", "assistant")[0].appended == ["camera", "assistant"]


def test_llamas_tokens_that_span_two_words_belong_to_both():
    """With the stock tokenizer, whichever transformers is installed."""
    encoded, words = encode(
        build("hunyuan").clip, "a catalog, a (brown:1.2) dog red ball", "brown dog", "red ball", "cat"
    )
    assert encoded.appended == ["cat"]
    for label, tokens in zip(("browndog", "redball", "cat"), words, strict=True):
        assert label in tokens and len(tokens) <= len(label) + 3


@pytest.mark.parametrize(
    "name",
    ["ltx-2", "hunyuan", "hunyuan picture", "hunyuan 1.5", "cogvideox", "minimax keyframes", "minimax reference"],
)
def test_a_labels_position_is_the_vector_that_its_token_makes(name):
    """Whatever the encoder crops or puts first, that vector changes most when the token's embedding does."""
    rig, scene = build(name), scene_of([{**OBJECTS[1], "label": "ball"}], "the grey cat sits, ball, green bird")
    (before, fields), *_ = rig.steer(scene)[1]
    ids, tokenizer = token_ids(rig.clip, scene.prompt)
    (ball,) = {token for token in ids if "ball" in tokenizer.inv_vocab[token]}
    tables = (module for module in rig.clip.cond_stage_model.modules() if isinstance(module, torch.nn.Embedding))
    table = max(tables, key=lambda table: table.num_embeddings).weight.data
    table[ball] *= -1
    after = rig.steer(scene)[1][0][0]
    table[ball] *= -1
    assert int((after - before)[0].norm(dim=1).argmax()) in fields["stagewright_words"].positions["ball"]


def test_a_marking_clip_appends_missing_labels_and_leaves_the_loaders_alone():
    rig = build("minimax")
    clip, prompt = run_node("StagewrightMarkLabels", clip=rig.clip, scene=scene_of(prompt="a brown dog")).args
    marked, plain = rig.encode(prompt, clip)[0], rig.encode("a brown dog, red ball")[0]
    assert marked[0].equal(plain[0]) and "stagewright_words" not in plain[1]
    assert marked[1]["stagewright_words"].positions == {"brown dog": (1, 2), "red ball": (4, 5)}


def test_a_label_that_the_encoder_cannot_read_is_an_error():
    with pytest.raises(ValueError, match="clip has no words for the label '小狗'"):
        encode(build("ltx").clip, "一只小狗", "小狗")


def test_a_wired_prompt_replaces_the_scenes_and_the_node_reports_what_it_appended():
    rig = build("ltx")
    output = run_node(
        "StagewrightAttention", model=rig.model, clip=rig.clip, scene=scene_of(), prompt="TOK style, a brown dog"
    )
    assert output[1][0][0].equal(rig.encode("TOK style, a brown dog, red ball")[0][0])
    assert output.ui.as_dict()["text"] == ("Appended to the prompt: red ball",)
