"""The hierarchical measures' sets for one citation, in plain Python: the oracle for the arrays."""

from collections import defaultdict

TOP, DUMMY = "!top", "! dummy"


def parents_of(vocabulary):
    """Names are chosen to sort as the nodes are numbered."""
    trees = dict(zip(vocabulary.headings.entries, vocabulary.trees, strict=True))
    owner = {tree: ui for ui, own in trees.items() for tree in own}
    parents = {TOP: [], "~~root": [TOP]} | {f"~{tree[0]}": ["~~root"] for tree in owner}
    for ui, own in trees.items():
        above = {owner.get(tree.rpartition(".")[0], f"~{tree[0]}") for tree in own} - {ui}
        parents[ui] = sorted(above) or [TOP]
    return parents


def paths_from(parents, path, edges):
    above = parents[path[-1]] if len(path) <= edges else []
    longer = [[*path, parent] for parent in above if parent not in path]
    ended = [[*path, DUMMY]] if not above or len(longer) < len(above) else []
    return ended + [whole for one in longer for whole in paths_from(parents, one, edges)]


def with_ancestors(parents, ids, edges):
    return {
        node for ui in ids for path in paths_from(parents, [ui], edges + 1) for node in path
    } - {DUMMY}


def lca_sets(parents, assigned, gold, edges):
    def above(low, high):
        return high in with_ancestors(parents, [low], edges)

    sides = [
        {ui for ui in ids if not any(above(low, ui) and not above(ui, low) for low in ids)}
        for ids in (assigned, gold)
    ]
    paths = [[p for ui in sorted(own) for p in paths_from(parents, [ui], edges)] for own in sides]
    matched, links = sides[0] & sides[1], []
    for side in (1, 0):
        reach = defaultdict(list)
        for path in paths[1 - side]:
            for place, node in enumerate(path):
                reach[node].append(path[: place + 1])
        for ui in sorted(sides[side] - matched) if reach else ():
            found = []
            for path in paths_from(parents, [ui], edges):
                place = next(place for place, node in enumerate(path) if node in reach)
                found += [(path[: place + 1], other) for other in reach[path[place]]]
            least = min(len(own) + len(other) for own, other in found)
            links += [(side, own, other) for own, other in found if len(own + other) == least]
    joined = defaultdict(set)
    for _, own, other in links:
        joined[own[-1]] |= {own[0], other[0]}
    for ancestor in sorted(joined, key=lambda node: (len(joined[node]), node), reverse=True):
        if joined[ancestor] <= {ui for node in joined.keys() - {ancestor} for ui in joined[node]}:
            del joined[ancestor]
    halves = [half for side, own, other in links for half in ((side, own), (1 - side, other))]
    halves.sort(key=lambda half: (len(half[1]), half[1]))
    enlarged, done = [set(own) for own in sides], set(matched)
    for ancestor in sorted(joined):
        here, taken = [half for half in halves if half[1][-1] == ancestor], []
        for side, path in here:
            if path[0] not in done:
                done.add(path[0])
                taken.append((side, path))
        if len({side for side, _ in taken}) == 1:
            taken.append(next(half for half in here if half[0] != taken[0][0]))
        for side, path in taken:
            enlarged[side].update(path)
    return enlarged
