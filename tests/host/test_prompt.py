"""Labels are found in the tokens of each family's real tokenizer."""

import pytest
from host.rigs import build, scene_of

from harness.inprocess import pack_module, run_node


@pytest.fixture(scope="module", params=["wan", "ltx", "sd15", "sdxl"])
def clip(request):
    return build(request.param).clip


def encode(clip, prompt, *labels):
    """The encoded prompt, and each label's tokens as the tokenizer's own decoder spells them, without spaces."""
    encoded = pack_module("stagewright.host.prompt").encode_prompt(clip, prompt, labels)
    stream, chunks = next(iter(clip.tokenize(encoded.text).items()))
    ids = [token for chunk in chunks for token, _ in chunk]
    tokenizer = getattr(clip.tokenizer, f"clip_{stream}", None) or getattr(clip.tokenizer, stream)
    positions = encoded.conditioning[0][1]["stagewright_words"].positions
    return encoded, ["".join(tokenizer.decode([ids[i] for i in own]).lower().split()) for own in positions.values()]


@pytest.mark.parametrize(
    ("prompt", "labels", "expected"),
    [
        ("A Brown Dog chases the red ball.", ["a brown dog", "Red  Ball"], {"browndog", "redball"}),
        ("a catalog and a cat, scattered", ["cat"], {"cat"}),
        ("a (brown:1.3) dog and (the red ball)", ["brown dog", "(red ball:1.2)"], {"browndog", "redball"}),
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


@pytest.mark.parametrize("name", ["wan", "sd15"])
def test_chinese_needs_no_spaces(name):
    assert set(encode(build(name).clip, "一只小狗追红球", "小狗", "红球")[1]) == {"小狗", "红球"}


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
