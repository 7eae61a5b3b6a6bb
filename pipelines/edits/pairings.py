"""New pairs of unedited sentences, for a model to label."""

from pipelines.edits.drawing import Draw, Unsuited
from pipelines.edits.scenes import OPEN, Contrast, Edit


def pair_up(draw: Draw) -> Contrast:
    """A sentence with the most like it among those that share one of its words, and with any."""
    sentences, places = draw.material.sentences, draw.material.places
    premise = draw.one(sentences)
    topics = {word for word in premise.words if word in places}
    sharing = [s for s in places[draw.one(sorted(topics))] if s.words != premise.words]
    if not sharing:
        raise Unsuited
    sample = draw.random.sample(sharing, min(len(sharing), 200))
    related = max(sample, key=lambda s: len(topics.intersection(s.words)) / (len(s.words) + 4))
    return Edit(premise, related, OPEN), Edit(premise, draw.one(sentences), OPEN)
