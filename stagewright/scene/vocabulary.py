"""Every verb, as a recipe of primitives. docs/relations.md says what each does; distances are shares of the frame."""

from typing import Any

from . import goals
from .acts import Move, Verb
from .contact import Squash
from .geometry import DOWN, UP
from .goals import ahead, beside
from .looks import Layer, Scale, Show, Spin
from .travel import Go, Orbit, Trail, arc, bounces, waves

# Speeds at the start and the end of a move, as multiples of its mean.
_STEADY, _CRUISING, _GATHERING, _SKIDDING, _FOLLOWING_THROUGH = (1, 1), (0.3, 0.3), (0, 2), (2, 0), (0.9, 0)

_WALK_UP = Go(beside(), seeks=True)
_LEAN_IN = Go(beside(), (0, 0.7), seeks=True)
_CHARGE = Go(beside(), (0, 1.6), seeks=True)
_CLIMB_ON = Go(goals.on_top, shape=arc(0.08, eased=True), who="target", seeks=True)
_GO_PAST = Go(goals.past(level=False), seeks=True)
_RUN_AHEAD = Go(ahead(0.4, goals.escape), who="target", optional=True)


def _gait(name: str, also: str, *moves: Move, on_another: str = "approach") -> Verb:
    return Verb(name, also, moves, solo=True, otherwise=on_another, gait=True, steers=True)


def _solo(name: str, also: str, *moves: Move, **traits: Any) -> Verb:
    return Verb(name, also, moves, solo=True, paired=False, **traits)


_FORCES = (
    Verb(
        "push",
        "shove, nudge, bulldoze, dribble",
        (Go(ahead(0.35, goals.away), _FOLLOWING_THROUGH, stops=True, who="target"),),
        (_LEAN_IN,),
        otherwise="move", side=1, tie="behind", steers=True, launches=True,
    ),
    Verb(
        "pull",
        "drag, tow, tug, haul, yank",
        (Go(ahead(0.3, goals.towards), stops=True, who="target"),),
        (_WALK_UP,),
        otherwise="move", side=-1, tie="rigid", steers=True, launches=True,
    ),
    Verb(
        "lift",
        "pick up, pick, raise, hoist, scoop, pull up, hold up, take up",
        (Go(goals.raised, stops=True, who="target"),),
        (_WALK_UP,),
        otherwise="rise", length=0.6, direction=UP, tie="loose", keeps=True,
    ),
    Verb("hold", "grab, grasp, grip, take, clutch, hug, wear, bite, seize", (), (_WALK_UP,), keeps=True, length=0.7),
    Verb(
        "carry",
        "bring, transport, fetch, deliver",
        (Go(ahead(0.4), who="target"),),
        (_WALK_UP,),
        otherwise="move", tie="rigid", keeps=True, steers=True, launches=True,
    ),
    Verb(
        "ride",
        "",
        (Go(ahead(0.5), who="target"),),
        (_CLIMB_ON,),
        otherwise="move", flipped=True, tie="rigid", keeps=True, steers=True,
    ),
    Verb(
        "place on",
        "put on, put onto, put in, put into, place onto, place in, place into, set on, lay on, stack, stack on, "
        "climb on, climb onto, get on, mount, perch on",
        (Go(goals.on_top, shape=arc(0.06, eased=True), seeks=True),),
        length=0.7, lands=True,
    ),
    Verb(
        "put down",
        "put, place, set down, lay down, lower",
        (Go(goals.lowered(0.15), stops=True, may_stay=True, who="target"),),
        (_WALK_UP,),
        otherwise="sink", length=0.6, tie="loose",
    ),
    Verb(
        "drop",
        "release, let go",
        (Go(goals.lowered(1), _GATHERING, stops=True, may_stay=True, who="target"),),
        (_WALK_UP,),
        otherwise="fall", length=0.35,
    ),
    Verb("support", "prop up", (), (_CLIMB_ON,), keeps=True, length=0.7),
    Verb(
        "rest on",
        "sit on, stand on, lie on, stay on, sleep on, balance on, sit in, lie in, rest in, stand in",
        (),
        (_CLIMB_ON,),
        otherwise="stay", flipped=True, keeps=True, length=0.7,
    ),
    Verb(
        "throw",
        "toss, hurl, fling, lob, launch, pitch",
        (Go(goals.thrown, _STEADY, arc(0.25), stops=True, who="target"),),
        (_WALK_UP,),
        otherwise="jump", length=0.55, steers=True, launches=True,
    ),
    Verb("catch", "intercept, capture, receive, snatch", (), (_LEAN_IN,), keeps=True, length=0.3),
    Verb(
        "hit",
        "strike, bump, smash, ram, slap, punch",
        (
            Go(goals.knocked(0.3), _SKIDDING, stops=True, may_stay=True, who="target"),
            Go(goals.rebound(0.15), _SKIDDING, stops=True, may_stay=True, seeks=True),
        ),
        (_CHARGE,),
        both_ways="collide", length=0.5, side=1, steers=True, launches=True,
    ),
    Verb(
        "kick",
        "knock, shoot, flick, topple",
        (Go(ahead(0.45, goals.glancing), _SKIDDING, stops=True, who="target"),),
        (_CHARGE,),
        length=0.5, side=1, steers=True, launches=True,
    ),
    Verb(
        "collide",
        "crash, clash",
        (
            Go(goals.knocked(0.12), _SKIDDING, stops=True, may_stay=True, who="target"),
            Go(ahead(0.12, goals.away), _SKIDDING, stops=True, may_stay=True),
        ),
        (Go(goals.halfway, _CHARGE.speeds, who="target", optional=True), _CHARGE),
        both_ways="collide", length=0.4,
    ),
    Verb(
        "bounce off",
        "bounce against, rebound, ricochet, reflect, deflect",
        (Go(goals.rebound(0.3), _SKIDDING, stops=True, may_stay=True),),
        (_CHARGE,),
        otherwise="bounce", length=0.5,
    ),
    Verb(
        "press",
        "compress, squeeze, squash, crush, poke, push down, step on",
        (Squash(0.3, who="target", seeks=False),),
        (_WALK_UP,),
        length=0.5, tie="rigid",
    ),
    Verb("turn", "twist, flip, stir", (Spin(who="target"),), (_WALK_UP,), otherwise="rotate"),
)  # fmt: skip

_JOURNEYS = (
    Verb("reach", "touch, tap, pat, sniff, kiss, arrive", (_WALK_UP,), both_ways="meet", lands=True),
    Verb("approach", "near, visit", (Go(beside(0.04), seeks=True),), otherwise="grow", both_ways="meet"),
    Verb(
        "flee",
        "escape, avoid, retreat, dodge, evade, back away",
        (Go(ahead(0.4, goals.escape), (0.6, 0.3)),),
        otherwise="run", steers=True,
    ),
    Verb("chase", "pursue, hunt", (_RUN_AHEAD, Trail(0.02)), otherwise="run", steers=True),
    Verb("follow", "trail, track, accompany, stalk", (_RUN_AHEAD, Trail(0.15)), otherwise="walk", steers=True),
    Verb("lead", "guide", (_RUN_AHEAD, Trail(0.15)), otherwise="walk", flipped=True, steers=True),
    Verb("pass in front of", "pass, overtake, cross", (_GO_PAST, Layer(-1)), otherwise="move", passes=True),
    Verb("pass behind", "", (_GO_PAST, Layer(1)), otherwise="move", passes=True),
    Verb("go into", "hide", (Go(goals.within, seeks=True), Layer(1)), otherwise="enter", passes=True),
    Verb(
        "jump over",
        "hurdle, vault",
        (Go(goals.past(level=True), _STEADY, arc(0.15, clears=True), seeks=True),),
        otherwise="jump", length=0.55,
    ),
    Verb(
        "jump on",
        "pounce, land on",
        (Go(goals.on_top, _STEADY, arc(0.2), seeks=True),),
        otherwise="jump", length=0.45, lands=True,
    ),
    Verb("fall on", "", (Go(goals.on_top, _GATHERING, seeks=True),), otherwise="fall", length=0.5, lands=True),
    Verb(
        "get off",
        "jump off, leap off, hop off, fall off, fall from, roll off, slide off, climb off, climb down, dismount",
        (Go(goals.at_foot, _STEADY, arc(0.1), seeks=True),),
        otherwise="fall", length=0.45,
    ),
    Verb("circle", "orbit, revolve, encircle, loop", (Orbit(),), solo=True),
    Verb(
        "meet",
        "join, greet, converge",
        (Go(goals.halfway, who="target", optional=True), _WALK_UP),
        both_ways="meet", lands=True,
    ),
)  # fmt: skip

_ALONE = (
    _gait(
        "move",
        "go, travel, drift, shift, head, come, proceed, advance, wander, roam, drive, cruise",
        Go(ahead(0.5), _CRUISING),
        on_another="carry",
    ),
    _gait("walk", "stroll, step, march, crawl, creep, sneak, waddle, hike, climb", Go(ahead(0.4), _CRUISING)),
    _gait("run", "sprint, dash, race, rush, gallop, jog, trot, speed, hurry, dart, charge", Go(ahead(0.65), _CRUISING)),
    _gait("slide", "glide, skid, slip, skate, ski", Go(ahead(0.45), (1.4, 0)), on_another="push"),
    _gait("roll", "tumble", Go(ahead(0.45), (0.6, 0)), Spin(rolls=True), on_another="push"),
    _gait("fly", "soar, flutter, swoop", Go(ahead(0.6), _CRUISING, waves(0.03))),
    _gait("swim", "sail, float, paddle", Go(ahead(0.45), _CRUISING, waves(0.02))),
    _solo(
        "jump",
        "hop, leap, spring",
        Go(goals.if_directed(0.3), _STEADY, arc(0.22)),
        otherwise="jump over", length=0.4,
    ),
    _solo("bounce", "bob, skip", Go(goals.if_directed(0.5), (1.2, 0.6), bounces), otherwise="bounce off"),
    _solo(
        "fall",
        "plummet, plunge, dive, collapse",
        Go(goals.lowered(1), _GATHERING, stops=True),
        otherwise="fall on", length=0.5, direction=DOWN, launches=True,
    ),
    _solo("rise", "ascend, levitate, take off, lift off", Go(ahead(0.45)), direction=UP),
    _solo("sink", "descend, land", Go(ahead(0.45), stops=True), otherwise="fall on", direction=DOWN),
    _solo("go to the centre", "", Go(goals.centre_stage, seeks=True), otherwise="approach"),
    _solo("enter", "emerge", Go(goals.onstage, (1, 0), seeks=True), otherwise="go into", length=0.6),
    _solo("leave", "exit, depart", Go(goals.offstage, (0, 1.4), seeks=True), otherwise="flee", length=0.7),
    _solo("rotate", "spin, twirl, whirl, swivel, pivot", Spin(), otherwise="turn"),
    _solo("grow", "expand, enlarge, inflate, swell, scale, scale up, get bigger, get larger", Scale(1.8)),
    _solo("shrink", "contract, deflate, recede, dwindle, scale down, get smaller", Scale(0.5)),
    _solo("appear", "fade in, materialise, materialize, show up", Show(True)),
    _solo("disappear", "vanish, fade", Show(False)),
    _solo(
        "stay",
        "sit, stand, rest, wait, remain, stop, lie, sleep, pause, hover, idle, freeze, park, still, stationary, "
        "static, motionless, hold still",
        length=0.7,
    ),
)  # fmt: skip

VERBS = {verb.name: verb for verb in (*_FORCES, *_JOURNEYS, *_ALONE)}
