"""LEE, from version 3 to version 4."""

from ..archive import Content


def upgraded(content: Content) -> Content:
    content = dict(content)
    content["domain"] = content.pop("familiar")
    if content["noise"] is not None:
        noise = content["noise"] = dict(content["noise"])
        noise["variance_network"] = noise.pop("loudness")
    return content
