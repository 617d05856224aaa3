"""Write a level as a WAD file in UDMF, the text format that needs no node builder."""

import json
import struct
from collections.abc import Iterator, Sequence

from doomrot_kit.doom.level import UNITS, Cell, Level, Point, middle_of

THING_TYPES = {
    "Player": 1,
    "Shotgun": 2001,
    "ShellBox": 2049,
    "Shell": 2008,
    "Medikit": 2012,
    "GreenArmor": 2018,
    "BlueCard": 5,
    "DoomImp": 3001,
    "Demon": 3002,
    "Zombieman": 3004,
}
STARTING_KIT = ("Player", "Shotgun", "ShellBox")

SURFACES = {  # wall, floor, ceiling, light
    "0": ("STARTAN2", "FLOOR4_8", "CEIL3_5", 208),
    "1": ("SILVER1", "FLOOR1_1", "FLAT18", 208),
    "2": ("BRICK7", "FLAT1", "CEIL5_1", 176),
    "3": ("CRATE1", "FLOOR0_1", "CEIL3_5", 192),
    "4": ("MARBLE1", "DEM1_6", "FLOOR7_2", 176),
    "5": ("TEKGREN2", "FLOOR5_1", "CEIL5_2", 192),
    ".": ("STARGR2", "FLOOR0_3", "TLITE6_4", 208),
    "D": ("DOORTRAK", "FLAT20", "FLAT20", 192),
    "L": ("DOORBLU", "FLAT20", "FLAT20", 192),
    "G": ("SHAWN2", "FLAT23", "FLAT23", 224),
    "P": ("SHAWN2", "FLAT23", "FLAT23", 224),
    "T": ("COMPSTA1", "FLAT14", "TLITE6_6", 255),
    "X": ("STARGR2", "GATE3", "GATE3", 255),
}
DOOR_FACES = {"D": "SPCDOOR1", "L": "EXITDOOR"}
LOCKS = {"D": 0, "L": 2}  # 2 is the blue keycard
OPEN_GATE, OPEN_DOOR, DIM_LIGHT, END_LEVEL, SHUT_FOR_A_TIME = 11, 13, 111, 243, 249  # ZDoom's
QUIET_LOCK = b"Lock 2 { BlueCard }"  # the stock lock's message would stay on screen for ever
CEILING = 112
EXIT_SIGN = {"texturemiddle": "EXITSIGN", "scalex_mid": 0.5, "scaley_mid": 0.5}
TINTS = {
    "red": "#ff3030",
    "blue": "#3838ff",
    "green": "#50e060",
    "yellow": "#ffff20",
    "white": "#ffffff",
    "purple": "#ff20ff",
    "orange": "#ff9830",
    "pink": "#ffb0b0",
}


def block(kind: str, **fields: object) -> str:
    return kind + "{" + "".join(f"{k}={json.dumps(v)};" for k, v in fields.items()) + "}"


def edges(cell: Cell) -> list[tuple[Cell, Cell, Cell]]:
    """Return each neighbour and the corners shared with it, clockwise so the cell is in front."""
    x, y = cell
    corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1), (x, y)]
    neighbours = [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]
    return list(zip(neighbours, corners, corners[1:], strict=False))


def sector_of(level: Level, cell: Cell) -> tuple[str, Cell | None]:
    """Return the cell's sector. Like floors share one, and each door has its own."""
    tile = level.at(cell)
    return tile, cell if tile in "DLGP" else None


def open_cells(level: Level) -> list[Cell]:
    return [(x, y) for y, row in enumerate(level.grid) for x, t in enumerate(row) if t != "#"]


def sectors(level: Level) -> list[tuple[str, Cell | None]]:
    return list(dict.fromkeys(sector_of(level, cell) for cell in open_cells(level)))


def geometry(level: Level) -> Iterator[str]:
    numbers = {sector: number for number, sector in enumerate(sectors(level))}
    switches = {switch.cell: switch for switch in level.switches.values()}
    corners: dict[Point, int] = {}
    sides: list[str] = []

    def side(cell: Cell, **looks: object) -> int:
        sides.append(block("sidedef", sector=numbers[sector_of(level, cell)], **looks))
        return len(sides) - 1

    def between(cell: Cell, neighbour: Cell, **looks: object) -> dict[str, object]:
        return {"sidefront": side(cell, **looks), "sideback": side(neighbour), "twosided": True}

    def usable(special: int, target: Cell, amount: int) -> dict[str, object]:
        tag = 1 + numbers[sector_of(level, target)]
        return {"special": special, "arg0": tag, "arg1": amount, "playeruse": True}

    def linedef(ends: Sequence[Point], fields: dict[str, object]) -> str:
        v1, v2 = (corners.setdefault(end, len(corners)) for end in ends)
        return block("linedef", v1=v1, v2=v2, **fields)

    for cell in open_cells(level):
        for neighbour, *ends in edges(cell):
            tile, beyond, switch = level.at(cell), level.at(neighbour), switches.get(cell)
            line: dict[str, object]
            if switch and neighbour == (cell[0], 2 * cell[1] - switch.pad[1]):
                line = {"sidefront": side(cell, texturemiddle="SW1COMM", offsety=46)}
                line |= usable(OPEN_GATE, switch.opens, 64) if switch.opens else {}
                if switch.jams:  # an unseen line just before it takes the first press, once
                    inset = [(x, y + (cell[1] - neighbour[1]) / 16) for x, y in ends]
                    yield linedef(inset, between(cell, cell) | usable(DIM_LIGHT, cell, 48))
            elif beyond == "#":
                line = {"sidefront": side(cell, texturemiddle=SURFACES[tile][0]), "blocking": True}
            elif beyond in LOCKS:
                line = between(cell, neighbour, texturetop=DOOR_FACES[beyond])
                line |= {"special": OPEN_DOOR, "arg1": 64, "arg3": LOCKS[beyond], "playeruse": True}
                line |= {"repeatspecial": True}
            elif beyond == "X":
                line = between(cell, neighbour) | {"special": END_LEVEL, "playercross": True}
            elif beyond in "GT" or (beyond == "P" and (tile == "." or neighbour in switches)):
                line = between(cell, neighbour, texturetop="SPCDOOR4")
            else:
                continue
            yield linedef(ends, line)
    if level.sign:
        x, y = cell = level.sign[1]
        yield linedef([(x, y), (x, y + 1)], between(cell, cell, **EXIT_SIGN))
    yield from sides
    yield from (block("vertex", x=x * UNITS, y=-y * UNITS) for x, y in corners)
    tints = {at: TINTS[colour] for colour, s in level.switches.items() for at in (s.pad, s.cell)}
    tints |= {pad: TINTS[colour] for colour, pad in level.pads.items()}
    for (tile, own), number in numbers.items():
        _, floor, ceiling, light = SURFACES[tile]
        looks = {"texturefloor": floor, "textureceiling": ceiling, "lightlevel": light}
        looks |= {"lightcolor": int(tints[own][1:], 16)} if own in tints else {}
        timed = level.timer and level.timer[0] == own
        height = 0 if tile in "DLG" and not timed else CEILING
        yield block("sector", heightceiling=height, id=1 + number, **looks)


def things(level: Level) -> Iterator[str]:
    present = dict.fromkeys(["single", "ambush", *(f"skill{n}" for n in range(1, 6))], True)
    for name, cell in [*((name, level.start) for name in STARTING_KIT), *level.things]:
        x, y = middle_of(cell)
        place = {"x": x * UNITS, "y": -y * UNITS, "angle": 0 if name == "Player" else 180}
        if level.timer and name == "Shotgun":  # picking it up, on the first step, shuts the gate
            gate, tics = level.timer
            tag = 1 + sectors(level).index(sector_of(level, gate))
            place |= {"special": SHUT_FOR_A_TIME, "arg0": tag, "arg1": 64, "arg2": tics * 8 // 35}
        yield block("thing", type=THING_TYPES[name], **place, **present)


def wad(level: Level) -> bytes:
    text = "\n".join(['namespace="zdoom";', *geometry(level), *things(level)]).encode()
    start, end = 12, 12 + len(text)
    lumps = [(start, 0, b"MAP01"), (start, len(text), b"TEXTMAP"), (end, 0, b"ENDMAP")]
    lumps.append((end, len(QUIET_LOCK), b"LOCKDEFS"))
    directory = b"".join(struct.pack("<ii8s", *lump) for lump in lumps)
    header = struct.pack("<4sii", b"PWAD", len(lumps), end + len(QUIET_LOCK))
    return header + text + QUIET_LOCK + directory
