"""The stitch model, for the exporter."""

from d2t.export.subject import Subject
from d2t.runtime.backends import Backend
from d2t.runtime.stitch.stitcher import Stitcher
from d2t.train.checkpoint import Checkpoint
from d2t.train.stitch.graphs import graphs
from d2t.train.stitch.model import StitchModel

_DESCRIPTIONS = (
    "The Fern | pub | serves Thai food | riverside | near the old mill | customer rating | 4 out of 5",
    "Kestrel 40 | rucksack | ripstop nylon | hip belt | rain cover | weighs | 1.1 kg | costs £85",
    "Ines Baptista | Portuguese painter | born | Porto | 1954 | studied | Paris",
    "Rovers | drew | 2-2 | Carlisle | Friday | crowd | 4,210",
    "These mugs | stoneware | dishwasher safe | matt glaze | four colours",
    "Thursday | wet | windy | gusts | 50 mph | evening",
    "Orchard House | cottage | Devon | three bedrooms | walled garden | garage | ten minutes from the sea",
    "Halden Marine | posted | loss | €3 million | first half | shares | fell 8%",
    "Salt Roads | novel | written | Mira Osei | published | 2011 | 320 pages",
    "The lamp | brass base | linen shade | dimmer | 45 cm tall | two-year guarantee",
    "Line 4 | tram route | Ghent | opened | 1989 | 22 stops | runs every ten minutes",
    "Pip | terrier | two years old | vaccinated | good with children | needs | garden",
)


def subject(checkpoint: Checkpoint) -> Subject:
    model = StitchModel.from_checkpoint(checkpoint).eval()
    descriptions = [description.split(" | ") for description in _DESCRIPTIONS]
    unit_lists = [units[:end] for units in descriptions for end in range(2, len(units) + 1)]

    def texts(backend: Backend, batch_size: int) -> list[str]:
        stitcher = Stitcher(backend, model.config.layout, checkpoint.tokenizer, batch_size, cache=False)
        return [result.text for result in stitcher.stitch_many(unit_lists)]

    # A model tuned on another domain is unsure of these texts, and one tipped join shows in each longer text too.
    return Subject(model, graphs(model), texts, int8_tolerance=0.3)
