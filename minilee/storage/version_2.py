"""Files and pickles of format version 2."""

import json
from typing import Any

import numpy as np

CLIP = 6.0
WIDTH = 15  # of a calendar's columns
TREND = 1  # which of them is the trend

# What MORALS, HOMALS and PRINCALS gained after versions 1 and 2, and what its absence means.
_SHARED = {"verbose": True, "_n": 0, "_by_value": ()}
_MAPS = _SHARED | {"missing": "category", "_skipped": None}
GAINED: dict[str, dict[str, Any]] = {
    "MORALS": _SHARED | {"_correlations": None, "_rows": None},
    "HOMALS": _MAPS | {"_constant_numbers": 0, "_centre": 0.0, "_inertia": 0.0},
    "PRINCALS": _MAPS | {"rotation": None, "_unrotated": None},
}


def upgraded_attributes(classes: set[str], attributes: dict[str, Any]) -> dict[str, Any]:
    for name in classes & GAINED.keys():
        attributes = GAINED[name] | attributes
    return attributes


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Version 2 had no additive model. Its intervals stay: see `Noise`."""
    noise = content["noise"]
    held_out = content["held_out"]
    if noise and noise["loudness"]:
        noise = noise | {"loudness": _predictor(noise["loudness"])}
    counts = [counts for _, counts in content["columns"]["categories"]]
    seen_once = [float(np.sum(each == 1) / each.sum()) for each in counts]
    return content | {
        "version": 3,
        "predictor": _predictor(content["predictor"]),
        "noise": noise,
        "intervals": None,
        "calibrated_on": None,
        "additive": None,
        "familiar": {
            "unseen": held_out["unseen"] if held_out else seen_once,
            "ranges": _ranges(content),
        },
    }


def _ranges(content: dict[str, Any]) -> list[list[float]]:
    """Of the number columns. Only `minilee fit` kept them, by name, among its notes on the file."""
    source = json.loads(content.get("source", "null")) or {}
    if not source.get("ranges"):
        return []
    names = [content["columns"]["names"][j] for j in content["columns"]["numbers"]]
    return [source["ranges"].get(name, [0.0, 0.0]) for name in names]  # an empty column had none


def _predictor(old: dict[str, Any]) -> dict[str, Any]:
    """`seen` was the range of the calendars' columns, and any gain was part of the deviation."""
    mean, deviation = old["scale"]
    seen = np.empty((2, 0)) if old["seen"] is None else old["seen"]
    ranges = np.hstack([np.tile([[-np.inf], [np.inf]], len(mean) - seen.shape[1]), seen])
    features = {
        "scale": old["scale"],
        "limits": ((ranges - mean) / deviation).clip(-CLIP, CLIP),
        "gains": np.ones(len(mean)),
        "spans": seen[:, TREND::WIDTH].T.copy(),
        "edges": old["edges"],
        "encodings": old["summaries"],
        "pairs": old["pairs"],
        "knots": [],
    }
    return {"features": features, "members": old["members"], "fused": old["fused"]}
