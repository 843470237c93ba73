"""The share of a marked text's joins that a stitcher writes just as its writer did. Other wordings may be as good."""

import argparse
import re
from pathlib import Path

from intervals import interval

from d2t.runtime import Stitcher

MARKED = re.compile(r"\s*\[([^\]]*)\]\s*")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, metavar="FILE.joins")
    parser.add_argument("--model", metavar="BUNDLE")
    parser.add_argument("--show", action="store_true", help="print each text that differs")
    arguments = parser.parse_args()
    lines = [MARKED.split(line) for line in arguments.texts.read_text(encoding="utf-8").splitlines()]
    results = Stitcher.load(arguments.model).stitch_many(parts[::2] for parts in lines)
    neutral, counts = set(Stitcher.load().lexicon), []
    for parts, result in zip(lines, results, strict=True):
        pairs = [(words(wanted), words(join.text)) for wanted, join in zip(parts[1::2], result.joins, strict=True)]
        same = [wanted == written for wanted, written in pairs]
        same_neutral = [wanted == written for wanted, written in pairs if neutral.issuperset(wanted)]
        counts.append([(sum(found), len(found)) for found in (same, same_neutral)])
        if arguments.show and not all(same):
            print(result.text)
    for name, own in zip(("joins", "joins within the built-in lexicon"), zip(*counts, strict=True), strict=True):
        share = interval(own, lambda mean: 100 * mean[0] / mean[1])
        print(f"{share:.1f} per cent of {sum(total for _, total in own)} {name}")


def words(join: str) -> list[str]:
    return ["a" if word == "an" else word for word in re.findall(r"\w+|\S", join.lower())]


if __name__ == "__main__":
    main()
