"""SmolLM2-360M itself, and then the code around it under a model that answers at random."""

import random
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from director.test_editing import BIRD, CAT, DOG, SCENE

from benchmarks.director import facts
from stagewright.director import Brief, direct, open_llm
from stagewright.director.builtin import LocalModel
from stagewright.errors import StagewrightError
from stagewright.scene import solve


@pytest.fixture(scope="module")
def model():
    with open_llm("smollm2-360m", Path("unused")) as llm:
        yield llm


def planned(llm, prompt, **fields):
    return direct(Brief(prompt, **fields), lambda: nullcontext(llm))


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("a red circle moves left to right while a blue square rises", "circle: right; square: up"),
        ("Three dogs", "3 dog"),
        ("a brown dog pushes a red ball while a grey cat sits", "dog: push>ball; ball: right; cat: still"),
        ("The crate is pushed by a forklift.", "crate: moves; forklift: push>crate"),
        ("A cat and a dog running, no people, 4k", "cat: moves; dog: moves"),
        ("A deer steps into view, and a wolf leaves the frame.", "deer: enters; wolf: exits"),
        ("a man in a red coat appears tired as he walks to the right", "man: right"),
        ("A rabbit disappears halfway through the video.", "rabbit: first"),
        ("A crab goes from the right of a rock to the left", "crab: left; rock: still"),
        ("a toy train goes from the top left to the top right, then to the bottom right", "train: tl>tr>br"),
        ("A man kicks a ball, which rolls to the left.", "man: kick>ball; ball: left"),
    ],
)
def test_plans_what_the_words_say(model, prompt, wanted):
    scene = planned(model, prompt)
    assert scene.prompt == prompt
    assert all(item.label in prompt for item in scene.objects)
    assert list(facts.faults(solve(scene, 25), wanted)) == []


def test_labels_are_the_adjectives_and_noun(model):
    scene = planned(model, "A red circle moves left to right while two blue squares rise")
    assert [item.label for item in scene.objects] == ["red circle", "blue squares", "blue squares"]


def test_then_gives_each_its_turn(model):
    circle, square = planned(model, "a red circle moves right, then a blue square moves up").objects
    assert circle.keys[-1].t == square.keys[0].t == 0.5


def test_make_the_cat_jump_later(model):
    scene = planned(model, "make the cat jump later", scene=SCENE)
    assert scene.model_copy(update={"relations": SCENE.relations}) == SCENE
    assert scene.relations[0] == SCENE.relations[0]
    assert scene.relations[1].span[0] > solve(SCENE, 49).spans[1, 0] + 0.2


def test_two_changes_at_once(model):
    *kept, duck = planned(model, "remove the ball and add a yellow duck on the right", scene=SCENE).objects
    assert (kept, duck.label) == ([DOG, CAT, BIRD], "yellow duck")
    assert duck.keys[0].box[0] > 0.6


@pytest.mark.parametrize(
    ("prompt", "fields", "message"),
    [
        ("make the cow jump", {"scene": SCENE}, "names no object of the wired scene"),
        ("一只狗追一只猫", {}, "reads only English"),
        ("un perro empuja una pelota", {}, "reads only English"),
        ("a dog", {"image": object()}, "cannot see image"),
        ("...", {}, "finds no object"),
        (" ", {}, "prompt is empty"),
        ("a dog " * 700, {}, "past the limit"),
        ("900 ants", {}, "256"),
        ("a dog", {"method": "MOVi", "scene": SCENE}, "words alone"),
    ],
)
def test_what_it_cannot_do_is_an_error(model, prompt, fields, message):
    with pytest.raises(StagewrightError, match=message):
        planned(model, prompt, **fields)


def test_remembered_examples_change_no_answer(model):
    prompts = ["a hawk dives", "a small boat drifts past a buoy"]
    remembering = [planned(model, prompt) for prompt in prompts]
    model.memory.clear()
    assert planned(model, prompts[1]) == remembering[1]


@pytest.mark.slow
def test_movi_writes_sixteen_frames(model):
    scene = planned(model, "a cat runs to the right", method="MOVi")
    assert "cat" in scene.objects[0].label.lower()
    assert scene.objects[0].keys[-1].t == 1


class Guesser(LocalModel):
    def __init__(self, rng):
        self.name, self.rng = "guesser", rng

    def answer(self, examples, question, options):
        return self.rng.choice(list(options))


def test_no_wording_and_no_answer_breaks_the_code():
    rng = random.Random(0)
    prompts = [prompt.split() for prompt, _ in facts.read_prompts(Path(facts.__file__).with_name("development.txt"))]
    words = [word for prompt in prompts for word in prompt] + '\n ( ) " é 0 _ s cat dog the , . it instead'.split(" ")
    made = 0
    for _ in range(400):
        prompt = rng.choice(prompts) + rng.choice(prompts)[: rng.randrange(6)]
        for _ in range(rng.randrange(5)):
            prompt.insert(rng.randrange(len(prompt)), rng.choice(words))
        scene = SCENE if rng.random() < 0.4 else None
        with suppress(StagewrightError):
            made += bool(planned(Guesser(rng), " ".join(prompt), scene=scene).objects)
    assert made > 240
