MASK = 2**64 - 1


def derive(key, *indices):
    for index in indices:
        z = (key + (index + 1) * 0x9E3779B97F4A7C15) & MASK
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
        key = z ^ (z >> 31)
    return key


def below(random, bound):
    return (random >> 32) * bound >> 32


def happens(random, probability):
    return random & 0xFFFFFF < float(probability) * 2**24
