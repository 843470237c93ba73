"""Mends joins that each fit their own gap, but not each other."""

import re
from collections.abc import Sequence
from itertools import pairwise

_VERB = "(?:is|are|was|were|has|have|had|comes|features|includes|offers|provides)"
_BARE_VERB, _AND_VERB = re.compile(rf" {_VERB} "), re.compile(rf" and {_VERB} ")
_IS_A = re.compile(" (?:is|was) (?:a|the) ")
_OWN_CLAUSE = re.compile(r"\b(?:that|wh(?:at|ich|om?|ose|ere|en|ile)|if|and|but)\b|[,;:–—]|\. ", re.IGNORECASE)


def mended(units: Sequence[str], joins: Sequence[str], pinned: Sequence[bool]) -> tuple[str, ...]:
    """Only a comma or `and` comes or goes, and never in a pin or beside one."""
    result, opening = list(joins), ""
    for last, gap in pairwise(gap for gap, join in enumerate(joins) if join.strip()):
        before, own, between = result[last], joins[gap], " ".join(units[last + 1 : gap + 1])
        if not any(pinned[last : gap + 1]):
            if _BARE_VERB.match(before) and _BARE_VERB.match(own) and not _OWN_CLAUSE.search(between):
                result[gap] = f" and{own}"  # is a desk [and] is made of oak
            elif _IS_A.fullmatch(opening) and before == ", " and _AND_VERB.match(own):
                result[gap] = f",{own}"  # is a desk, made of oak[,] and has a drawer
            elif _AND_VERB.match(before) and _AND_VERB.match(own):
                result[last] = "," + before.removeprefix(" and")  # has a drawer[,] is oiled and is sold flat
        opening = before
    return tuple(result)
