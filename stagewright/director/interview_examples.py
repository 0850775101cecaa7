"""The worked examples that open each topic of a small model's interview. All are model-written."""

NAMES = """\
Cut each fragment down to the thing that it names.

a green triangle slides = green triangle
highly detailed = nothing
three horses galloping = horses
an old farmer kicks = old farmer
catches = nothing
a purple teapot = purple teapot
frogs hop = frogs
one swimming turtle shows = swimming turtle
a fire engine races = fire engine
slowly turns = nothing
two paper planes glide = paper planes
a tall oak tree = tall oak tree
a gorgeous and calm lake = nothing
a yellow star sinks = yellow star
a witch suddenly appears = witch
a speeding red tram = speeding red tram
a small, furry hamster = nothing
a goat and sheep graze = goat
girl sitting = girl
"""

KINDS = """\
Say what kind of thing each is.

old farmer = person
green triangle = shape
tabby cat = animal
sandy beach = place
taxi = vehicle
tennis ball = item
soft morning light = effect
oak tree = structure
black jacket = clothing
white square = shape
cinematic = style
horses = animal
sofa = furniture
winding road = place
girls = person
long hair = body part
yellow circle = shape
butterfly = insect
thick fog = effect
sky = place
lighthouse = structure
4k = style
swimming duck = animal
cardboard box = item
"""

ALONE = """\
Say how each thing moves: up, down, across, around, or not at all (still).

triangle sinks = down
snail rests = still
balloon climbs into the sky = up
horses galloping on a beach = across
owl watches a mouse = still
leaf drops = down
children play in the yard = around
kite ascends = up
teapot stands in the kitchen = still
cyclist rides down the street = across
stone tumbles = down
man reads a book = still
bubble floats upward = up
couple dancing = around
lamp glows = still
tram speeds along = across
diver plunges = down
goat grazes = still
lark soars = up
"""

TOGETHER = """\
Give the nearest stage verb for each action, or none if nothing moves the two together or apart.

kicks a football = hit
watches a mouse = none
runs after a rabbit = chase
drags a barrel = pull
sleeps next to a dog = none
walks over to a pony = approach
nudges a cart = push
rises above a tower = none
runs away from a wolf = flee
flutters around a lantern = circle
hoists a flag = lift
stands on a table = none
hurls a spear = throw
rides past a fountain = none
lugs a trunk = carry
heads toward a door = approach
crashes into a wall = hit
talks to a friend = none
grabs a rope = catch
"""

EDGE = """\
Say whether each action enters the picture, exits it, or stays inside.

comes in from the left = enters
drives off screen to the right = exits
leaves a trail of sparks = inside
wanders into view = enters
walks out of the frame = exits
reaches out to the left = inside
arrives on the right = enters
departs = exits
flies out of sight = exits
steps into the shot = enters
"""

SEEN = """\
Say in which part of the clip each thing can be seen.

is visible only during the first half of the clip = first half
shows up only for the second half = second half
vanishes halfway through = first half
suddenly appears = second half
appears tired = throughout
is gone in the second half = first half
is absent in the first half = second half
appears just in the opening half = first half
can be seen from above = throughout
pops up near the end = second half
appears midway = second half
is seen at the start only = first half
disappears = first half
"""

EDITS = """\
Name the kind of each change to a scene.

make the horse start later = later
get rid of the lamp = remove
the kite should be larger = bigger
add a yellow duck on the left = add
have the boy run to the right = action
turn the fox into a wolf = replace
the frog should hop sooner = earlier
the goat should not move = stop
shrink the teapot = smaller
make the girl push the cart = action
delay the bus = later
make the snail slower = other
put a tree in the middle = add
delete the crab = remove
swap the taxi for a blue van = replace
stop the owl from chasing the moth = stop
make the tram arrive earlier = earlier
move the vase to the top left = action
make the barrel tiny = smaller
make the clown look happier = other
let the lamb jump = action
enlarge the statue = bigger
"""
