"""Casts and their captions. A caption names the objects and never says where they are or which way they go."""

import random
from collections import Counter

from .world import COLOURS, MAX_OBJECTS, SHAPES

Cast = list[tuple[str, str]]  # colour and shape of each object

# Every other word is drawn at random, whatever the clip shows, so that the model learns to pass over words
# that it does not know. A prompt that does give directions then neither helps nor disturbs it.
VERBS = "moves|is moving|drifts|glides|travels|goes|wanders|plays|dances|floats|can be seen|is there".split("|")
MANNERS = "slowly|quickly|gently|for a while|in the video|in a simple animation|on a grey ground|all the time".split(
    "|"
)
JOINS = (" and ", " and ", ", ", " while ", " as ", ". ", ", and ", " with ")
FILLER = (
    "morning quiet paper music window story simple lesson river happy seven because without camera winter "
    "table little often garden bright kitchen number letter toy game film style clean detail picture motion "
    "sings reads waits thinks opens makes takes gives of to from the it then very at by for its"
).split()
NUMBERS = ("a", "two", "three", "four")


def random_cast(rng: random.Random) -> Cast:
    count = rng.choices(range(1, MAX_OBJECTS + 1), weights=(10, 30, 35, 25))[0]
    cast = [(colour, rng.choice(SHAPES)) for colour in rng.sample(list(COLOURS), count)]
    if rng.random() < 0.22:
        twins = rng.randint(min(2, count), count)
        cast[:twins] = [cast[0]] * twins
    return cast


def random_caption(cast: Cast, rng: random.Random) -> str:
    clauses = []
    wordy = rng.random() < 0.7
    for (colour, shape), count in Counter(cast).items():
        words = [NUMBERS[count - 1], colour, shape + "s" * (count > 1)]
        if wordy and rng.random() < 0.8:
            words.append(rng.choice(VERBS))
        if wordy and rng.random() < 0.5:
            words += [rng.choice(MANNERS)] if rng.random() < 0.4 else rng.sample(FILLER, rng.randint(1, 4))
        clauses.append(" ".join(words))
    rng.shuffle(clauses)
    caption = clauses[0] + "".join(rng.choice(JOINS) + clause for clause in clauses[1:])
    return caption.capitalize() + "." if rng.random() < 0.2 else caption
