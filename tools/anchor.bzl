"""How a heading becomes a link. The maintainers' scripts read this file too, as Python."""

def anchor(heading):
    """GitHub's anchor for a heading. Bazel knows only ASCII letters; Python knows every script's."""
    characters = [heading[i] for i in range(len(heading))]
    return "".join([c for c in characters if c.isalnum() or c in " -_"]).lower().replace(" ", "-")
