"""The worked examples that open each of the interview's three topics. All are model-written."""

CAST = """\
List the people, animals and things in each shot.

Shot: a green triangle slides from right to left while a yellow star sinks
List: a green triangle; a yellow star.

Shot: Cinematic footage of three horses galloping on a beach at sunset, shallow depth of field.
List: three horses.

Shot: A boy kicks a football while his grandmother sits on the right.
List: A boy; a football; his grandmother.

Shot: An overhead shot of a crab. The crab scuttles to the top left and ends up at the bottom.
List: a crab.

Shot: a detailed, colourful clip showing a purple teapot and an orange cup
List: a purple teapot; an orange cup.

Shot: In a quiet meadow, frogs hop and a striped snail rests. Soft morning light, 4k.
List: frogs; a striped snail.

Shot: Handheld film of a cyclist riding from one side of a fountain to the other.
List: a cyclist; a fountain.

Shot: a beautiful cartoon where one swimming turtle shows up near the end
List: one swimming turtle.

Shot: A waiter in a black jacket picks up a tray and sets it on a table.
List: A waiter; a tray; a table.

Shot: a black hexagon spins, a cyan ring falls and two paper planes glide across the sky
List: a black hexagon; a cyan ring; two paper planes.

Shot: A fox chases a white rabbit through the snow as an owl watches.
List: A fox; a white rabbit; an owl.

"""

KINDS = """\
What kind of thing is each?

old farmer: person
green triangle: shape
tabby cat: animal
beach: scenery
taxi: vehicle
tennis ball: item
oak tree: structure
sky: scenery
white square: shape
horses: animal
coffee cup: item
sofa: furniture
girls: person
city street: scenery
yellow circle: shape
butterfly: insect
sailing boat: vehicle
sunlight: scenery
lighthouse: structure
swimming duck: animal
cardboard box: item
"""

STEPS = """\
Give the stage direction for each line of the script.

a triangle sinks = goes down
a boy kicks a football = hit football
a grandmother sits on the right = at right
a balloon climbs into the sky = goes up
a snail rests = still
horses galloping on a beach = moves
a cube drifts to the right = to right
a ghost is visible only during the first half of the clip = seen first half
a frog hops = jump
a crab starts in the top right corner = at top right
a waiter comes in from the left = enters left
a fox runs after a rabbit = chase rabbit
a swan glides leftwards = to left
a turtle shows up only for the second half = seen second half
an owl watches a mouse = still
a bus drives off screen to the right = exits right
a hexagon spins = rotate
a leaf drops = goes down
a tram approaches from the right = from right
a donkey drags a barrel = pull barrel
a robot vanishes halfway through = seen first half
a kite ascends = goes up
a moth flutters around a lantern = circle lantern
a boat sails on to the bottom left = to bottom left
a teapot stands in the kitchen = still
a bubble swells = grow
a cyclist rides past a fountain = moves
a singer walks out of the frame = exits
a girl walks over to a pony = approach pony
a wizard suddenly appears = seen second half
a lamp on the left = at left
a deer runs away from a wolf = flee wolf
a goat wanders into view = enters
a bull nudges a cart = push cart
children play in the yard = moves
a candle is there at the start only = seen first half
a man sleeps next to a dog = still
"""
