"""Seeded damage to a file's structure. UPKIN_FUZZ multiplies the number of tries."""

import os
import random

_EDGES = (0, 1, 2, 7, 8, 0x7F, 0xFF, 0x7FFF, 0xFFFF, 0x7FFF_FFFF, 0xFFFF_FFFF)


def mutations(data, seed, count):
    """Mostly near either end, where the headers and directories are."""
    chance = random.Random(seed)

    def place(size):
        reach = min(size, chance.choice((48, 256, 1024, size)))
        step = chance.randrange(reach)
        return step if chance.random() < 0.7 else size - 1 - step

    for _ in range(count * int(os.environ.get("UPKIN_FUZZ", 1))):
        changed = bytearray(data)
        for _ in range(chance.choice((1, 1, 2, 5))):
            at, width = place(len(changed)), chance.choice((1, 2, 4))
            match chance.randrange(8):
                case 0 | 1:
                    changed[at] ^= 1 << chance.randrange(8)
                case 2 | 3 | 4:
                    number = chance.choice((*_EDGES, at, len(changed), place(len(changed))))
                    order = chance.choice(("big", "little"))
                    changed[at : at + width] = (number % 256**width).to_bytes(width, order)
                case 5:
                    changed[at:at] = changed[place(len(changed)) :][: chance.randrange(1, 64)]
                case 6:
                    del changed[at + 1 : at + chance.randrange(2, 16)]
                case 7:
                    del changed[at + 1 :]
        yield bytes(changed)
