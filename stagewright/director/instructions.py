"""What a capable LLM is told: how to plan from words, how to plan on a picture, and how to edit a scene."""

import json
from typing import TYPE_CHECKING, Any

from ..scene import Motion
from ..scene.verbs import VERBS
from .chat import Request
from .plan import GRID, PLACES, SIZES, Edit, Extra, Plan, portable_schema, validated

if TYPE_CHECKING:
    from PIL.Image import Image

_ROLE = (
    "You are the director of one short video shot with a fixed camera. Answer with one JSON object and nothing else."
)
_OBJECT = """\
An object is a person, animal or thing that matters to the shot, never the scenery or the camera.
- id: a short name of its own. label: the prompt's own adjectives and noun for it, without an article."""
_IN_WORDS = f"""\
- count: how many alike objects do the same thing. size: {", ".join(SIZES)}.
- path: the places that it passes through, in order. One place means that it stands there; none leaves it to us."""
_IN_PICTURE = f"""\
- box: tight around it in the picture, from 0 to {GRID}. Each of several alike objects gets its own entry.
- path: the places that it goes on to from there, in order. Leave it empty if it stays, or if a relation moves it."""
_PLACES = f"""  Places: {", ".join(PLACES)}. Use an "off" place only if an entry or exit is asked for."""
_EXTRAS = "extras is usually empty. An object gets an entry there, by its id, only if it needs one of these:"
_TRAVEL = f"""\
- waypoints: empty, unless the route has a shape, such as a zig-zag or a figure of eight. Then give its centre at even \
steps of time, x and y from 0 to {GRID}, from the top left.
- moving: when it travels. visible: when it can be seen. Time runs from 0 to 1; keep both at 0 to 1 unless asked."""
_RELATIONS = f"""\
A relation is source, action, target, during. We work out the motion that it causes, so give the objects in it a \
starting place at most. For an action of one object, the target is the source. During 0 to 1 leaves the timing to us.
An action may add a direction, as in "push to the left". Turn each into the nearest of these verbs; \
keep the prompt's own verb only if none fits, and it will move nothing.
Between two: {", ".join(name for name, verb in VERBS.items() if verb.paired and not verb.gait)}.
Alone: {", ".join(name for name, verb in VERBS.items() if verb.solo)}."""
_PICTURE = """\
The picture is the first frame. List the objects in it that act or are acted on. If no shot is described, propose \
the most natural interactions between them. prompt: one sentence that describes the shot, using every label."""
_EDIT = """\
You are given a scene and a change. Say only what changes; everything else is kept.
- prompt: the scene's prompt reworded to suit the change, or empty to keep it.
- add: new objects. remove: ids. add_relations: new relations. remove_relations, retime_relations: by number.
- change: for an object that stays. label: a new one, or empty. scale: 1 keeps its size. delay: 0 keeps its timing, \
0.3 makes all that it does later, -0.3 earlier. still: true drops its route. move_to: a new starting place, or "same". \
path and waypoints: where it \
goes on to from its start, or empty to keep its route. visible: 0 to 0 keeps it.
If no change is described, add the most natural relations between the objects."""

_RARE = Extra.model_fields.keys() - {"id"}

# Model-written, and kept short: instructions, a picture and the answer must fit a context of 4,096 tokens.
_WORD_EXAMPLES = {
    "two grey gulls glide to the left while a rusty tug pulls a barge": {
        "objects": [
            {"id": "gulls", "label": "grey gulls", "count": 2, "size": "small", "path": ["right", "left"]},
            {"id": "tug", "label": "rusty tug", "size": "wide"},
            {"id": "barge", "label": "barge", "size": "wide"},
        ],
        "relations": [{"source": "tug", "action": "pull", "target": "barge"}],
    },
    "A kite climbs over a meadow, and then a boy on the right leaps for joy.": {
        "objects": [
            {"id": "kite", "label": "kite", "path": ["bottom", "top"]},
            {"id": "boy", "label": "boy", "size": "tall", "path": ["right"]},
        ],
        "relations": [{"source": "boy", "action": "jump", "target": "boy", "during": {"start": 0.5}}],
        "extras": [{"id": "kite", "moving": {"end": 0.5}}],
    },
}
_PICTURE_EXAMPLE = {
    "prompt": "a boy kicks a white ball",
    "objects": [
        {"id": "boy", "label": "boy", "box": {"left": 120, "top": 210, "right": 330, "bottom": 900}},
        {"id": "ball", "label": "white ball", "box": {"left": 460, "top": 790, "right": 540, "bottom": 905}},
    ],
    "relations": [{"source": "boy", "action": "hit", "target": "ball"}],
}
_EDIT_EXAMPLE = {
    "change": [{"id": "kite", "scale": 1.5}],
    "add_relations": [{"source": "boy", "action": "chase", "target": "kite"}],
    "retime_relations": [{"relation": 0, "during": {"start": 0.6}}],
}


def plan_request(prompt: str, seed: int = 0, image: "Image | None" = None) -> Request:
    extras = f"{_EXTRAS}\n{_TRAVEL}"
    if image is None:
        without = {"prompt", "box", *_RARE}
        examples = [f"Shot: {shot}\n{_example(Plan, plan, without)}" for shot, plan in _WORD_EXAMPLES.items()]
        parts = [_ROLE, f"{_OBJECT}\n{_IN_WORDS}\n{_PLACES}", _RELATIONS, extras, "Examples", *examples]
    else:
        without = {"count", "size", *_RARE}
        form = f"The form, for another picture:\n{_example(Plan, _PICTURE_EXAMPLE, without)}"
        parts = [_ROLE, _PICTURE, f"{_OBJECT}\n{_IN_PICTURE}\n{_PLACES}", _RELATIONS, extras, form]
    question = f"Shot: {prompt or '(not described)'}"
    return Request("\n\n".join(parts), (question,), seed, portable_schema(Plan, without), image=image)


def edit_request(motion: Motion, change: str, seed: int = 0, image: "Image | None" = None) -> Request:
    without = {"box"}
    form = f"The form, for another scene:\n{_example(Edit, _EDIT_EXAMPLE, without)}"
    system = "\n\n".join([_ROLE, _EDIT, f"{_OBJECT}\n{_IN_WORDS}\n{_PLACES}\n{_TRAVEL}", _RELATIONS, form])
    question = f"Scene: {json.dumps(_listing(motion), ensure_ascii=False)}\nChange: {change or '(not described)'}"
    return Request(system, (question,), seed, portable_schema(Edit, without), image=image)


def _example(kind: type[Plan | Edit], fields: Any, without: set[str]) -> str:
    """With its defaults written out, as a strict schema demands of the answer."""
    left_out = dict.fromkeys(without, True) | {"objects": {"__all__": without}}
    return validated(kind, fields, "the example").model_dump_json(exclude=left_out)


def _listing(motion: Motion) -> dict[str, Any]:
    """The scene at a size that does not grow with its keys."""
    scene, ends = motion.scene, (motion.boxes[:, [0, -1]] * GRID).round().astype(int).tolist()
    return {
        "prompt": scene.prompt,
        "objects": [
            {
                "id": item.id,
                "label": item.label,
                "first_box": first,
                "last_box": last,
                "visible": item.visible or (0, 1),
            }
            for item, (first, last) in zip(scene.objects, ends, strict=True)
        ],
        "relations": [
            {"number": number, **relation.model_dump(exclude={"span"}), "during": span}
            for number, (relation, span) in enumerate(zip(scene.relations, motion.spans.round(2).tolist(), strict=True))
        ],
    }
