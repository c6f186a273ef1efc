"""How the perf scripts print a figure against its target."""


def report(name, ratio, target, detail):
    """Print one line, and return whether the target was met."""
    print(f"{name:<44} {ratio:6.3f}  target {target:<5} {'met' if ratio <= target else 'MISSED':<7} {detail}")
    return ratio <= target
