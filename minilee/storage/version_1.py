"""Files and pickles of format version 1."""

from typing import Any

import numpy as np

from ..core import Concatenate, NoisyEmbedding

FITTED = ("_predictor", "_y_scale", "_noise_variance")  # of a LEE that version 1 pickled


def upgraded_attributes(classes: set[str], attributes: dict[str, Any]) -> dict[str, Any]:
    if "LEE" not in classes:
        return attributes
    attributes = {"members": None, "dates": None, "n_jobs": None} | attributes
    if "LEERegressor" in classes:
        attributes.setdefault("loss", "squared")
    if "_predictor" not in attributes:
        return attributes
    kept = {name: each for name, each in attributes.items() if name not in FITTED}
    return kept | {"_content": _content_of_pickle(attributes)}


def _content_of_pickle(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 pickled a LEE's attributes. This is what it would have saved."""
    old, history, y_scale = state["_predictor"], state["history_"], state.get("_y_scale")
    categories = [[each.distinct, each.counts] for each in old.schema.categories]
    first: Concatenate = old.network.layers[0]
    return {
        "version": 1,
        "columns": vars(old.schema) | {"categories": categories},
        "scale": [old.inputs.scale.mean, old.inputs.scale.deviation],
        "edges": list(old.inputs.edges.items()),
        "summaries": list(old.inputs.summaries.items()),
        "network": old.network,  # it may have layers of the user's own
        "lookups": [
            {"C": each.C.value, **({"rho": None} if isinstance(each, NoisyEmbedding) else {})}  # type: ignore
            for each in first.columns
        ],
        "draws": old.draws,
        "fused": old.fused,
        "history": [history.train_loss, history.validation_loss],
        "classes": state.get("classes_"),
        "y_scale": [y_scale.mean, y_scale.deviation] if y_scale else [0.0, 1.0],
        "noise_variance": state.get("_noise_variance"),
    }


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one network and one variance of the noise. It predicted with all its draws,
    and an unseen label was the prior, or without one the mean row."""
    classes, lookups = content.get("classes"), content["lookups"]
    counts = [counts for _, counts in content["columns"]["categories"]]
    prior = any("rho" in lookup for lookup in lookups) or len(content["draws"]) > 1
    unseen = [
        np.einsum("k,kp->p", n / n.sum(), lookup["C"]) * (not prior)
        for n, lookup in zip(counts, lookups, strict=False)
    ]
    loss = "squared" if classes is None else "log"
    member = {
        "network": content.get("network")
        or {"loss": loss, "lookups": lookups, "dense": content["dense"]},
        "draws": content["draws"],
        "quick": len(content["draws"]),
        "unseen": np.array(unseen),
    }
    kept = {key: content[key] for key in ("scale", "edges", "summaries", "fused")}
    checked = bool(prior or content["history"][1])
    noise = {"level": content.get("noise_variance"), "checked": checked, "loudness": None}
    return content | {
        "version": 2,
        "predictor": kept | {"pairs": [], "seen": None, "members": [member]},
        "y_scale": content.get("y_scale", [0.0, 1.0]),
        "classes": classes,
        "noise": noise if classes is None else None,
        "held_out": None,
        "evidence": [np.column_stack([n, np.ones(len(n))]) for n in counts],
        "effect_shown": [None] * len(counts),
    }
