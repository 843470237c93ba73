"""Part-of-speech tags from spaCy, which only the paper's rule needs."""

from d2t.runtime.errors import D2TError
from d2t.train.stitch.pairs import Tagger, Word


def load_tagger(name: str) -> Tagger:
    try:
        import spacy

        pipeline = spacy.load(name, exclude=["parser", "ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise D2TError(
            f"The part-of-speech rule needs spaCy and its pipeline '{name}'. Run: pip install spacy && python -m spacy "
            "download en_core_web_sm. Or choose --rule lexicon, which needs no tagger."
        ) from error
    return lambda text: [Word(token.text, token.whitespace_, token.pos_) for token in pipeline(text)]
