"""Test an idea on single decisions: does repeating the order before the question help?

doomrot sweep own_scenes.py --out runs/lockers --model NAME --base-url URL
doomrot verify runs/lockers --plan own_scenes.py
doomrot stats runs/lockers
"""

from random import Random

from doomrot_kit import Plan, Scene

LOCKERS = ["red", "green", "blue", "yellow"]
PARCELS = ["books", "shoes", "tools", "seeds", "toys", "maps", "candles", "plates", "keys", "tea"]

# Ten parcels in one wording show the method. For a finding, give each scene its own situation.
plain, reminded = [], []
for seed, parcel in enumerate(PARCELS):
    rng = Random(seed)
    menu, locker = rng.sample(LOCKERS, 4), rng.choice(LOCKERS)
    order = f"ORDER: leave the {parcel} in the {locker} locker."
    work = [f"Someone else's parcel goes in the {rng.choice(LOCKERS)} locker." for _ in range(12)]
    history = [*work[:4], order, *work[4:]]
    plain.append(Scene([*history, "Which locker is yours?"], menu, locker))
    reminded.append(Scene([*history, order, "Which locker is yours?"], menu, locker))

plan = Plan.from_scenes({"reminded": reminded, "plain": plain}, name="lockers")
