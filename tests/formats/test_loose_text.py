import json
import random

import pytest

from stagewright.errors import StagewrightError
from stagewright.formats.loose_text import find_data, strip_thinking

VALUE = {"label": 'the "big" dog\'s [ball], {x}, // é', "box": [0.5, -1, 2e-05], "on": True, "span": None}


@pytest.mark.parametrize("write", [json.dumps, repr, lambda value: json.dumps(value, indent=2)])
@pytest.mark.parametrize(
    "around",
    [
        "%s",
        "\ufeff%s\r\n",
        "Here's the plan [as asked], in {braces}:\n```json\n%s\n```\nIt's done [1].",
        'Fill in {"label": ...} like so: %s',
        "See [1: the dog's] below. %s",
        "Times lie in [0, 1). %s",
    ],
)
def test_finds_the_value(write, around):
    assert find_data(around % write(VALUE)) == VALUE


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[(1, 2), (.5, 3.),]", [[1, 2], [0.5, 3]]),
        ("{x: 1, // it's left]\n /* a */ y: 2, # b\n}", {"x": 1, "y": 2}),
        ("{\u201cname\u201d:\u00a0\u2018dog\u2019, \u201cx\u201d: \u22124}", {"name": "dog", "x": -4}),
        ("['a, ]', 'None', '\\xa0']", ["a, ]", "None", "\xa0"]),
    ],
)
def test_loose_spellings(text, value):
    assert find_data(text) == value


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_no_part_of_a_cut_off_value_is_returned(write):
    text = write({"objects": [VALUE, VALUE]})
    for end in range(1, len(text)):
        with pytest.raises(StagewrightError):
            find_data("Like [1, 2]: " + text[:end] if end > 10 else text[:end])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("no data", "holds no JSON"),
        ('\n{"a": [1],\n"b": [1 2]}', "line 3"),
        ('```\n{"a": [[1]]\n```', "never closed"),
        ('{"dog": [1], "dog": [2]}', "'dog' twice"),
        ("[" * 100_000 + "]" * 100_000, "nesting"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(text, message):
    with pytest.raises(StagewrightError, match=message):
        find_data(text)


def test_random_values_come_back_from_python_quoting():
    rng = random.Random(0)
    for _ in range(300):
        words = ["".join(rng.choices("a '\"\\[]{}(),:#/*\n\té“", k=rng.randrange(8))) for _ in range(3)]
        value = {words[0]: [words[1], rng.uniform(-1, 1) * 10 ** rng.randint(-9, 20), {"k": words[2]}]}
        assert find_data(f"Sure: {value!r} Done.") == value


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>[1]</think>\n[2]", "[2]"),
        ("maybe [1]</think>[2]", "[2]"),
        ("<think>maybe [1]", ""),
        ("[THINK]a[/THINK]b", "b"),
        ("I think [2]", "I think [2]"),
    ],
)
def test_strip_thinking(text, answer):
    assert strip_thinking(text) == answer
