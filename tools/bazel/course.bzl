"""Names that follow from the list of exercises."""

load("//tools:exercises.bzl", "EXERCISES")

STEPS = list(EXERCISES)

def short_name(step):
    """step03_combinators -> step03"""
    return step.partition("_")[0]

def twin(exercise):
    """The exercise whose header and check this one uses: then_repair -> then, map -> map."""
    return exercise.removesuffix("_repair")
