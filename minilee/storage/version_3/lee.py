"""LEE, from version 3 to version 4."""

from ..archive import Content


def upgraded(content: Content) -> Content:
    """No trend went on, `transform` gave no effects of dates, and a first gap got the mean."""
    content = content | {"for_bounds": None, "date_effects": []}
    content["domain"] = content.pop("familiar") | {"stand_ins": None, "had_exposure": False}
    content["predictor"] = _predictor(content["predictor"])
    if content["noise"] is not None:
        noise = dict(content["noise"])
        network = noise.pop("loudness")
        content["noise"] = noise | {"variance_network": network and _predictor(network)}
    return content


def _predictor(old: Content) -> Content:
    return old | {"trends": []}
