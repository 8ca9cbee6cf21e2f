"""A model as plain lists, dicts and arrays: what a saved file and a pickle hold."""

from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from ...core import (
    ELU,
    Concatenate,
    CrossEntropy,
    Dense,
    Embedding,
    Layer,
    Mixed,
    Network,
    NoisyEmbedding,
)
from ...core.arrays import Array
from ...core.layers import Parameter
from ...core.training import History
from ...evaluation.conformal import Scores
from ...evaluation.losses import REGRESSION_LOSSES
from ...fused.layout import NotStock, take_apart
from ...storage import upgraded
from ...storage.archive import FORMAT, VERSION, Content
from ...storage.intervals import Noise
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.warning import collected
from ..additive.fitted import AdditiveModel
from ..common.domain import TrainingDomain
from ..common.stand_ins import STAND_INS
from ..common.stored import agree, describe_schema, rebuild_schema, shape_of
from .checking import HeldOut
from .encodings import Pair
from .features import Features
from .intervals import Intervals
from .model import Model
from .predictor import Member, Predictions, Predictor
from .trends import Trend


def describe(model: Model) -> Content:
    noise = None
    if isinstance(model.intervals, Noise):
        network = model.intervals.variance_network
        noise = vars(model.intervals) | {
            "variance_network": network and _describe_predictor(network)
        }
    for_bounds = model.solved_for_bounds()
    return {
        "format": FORMAT,
        "version": VERSION,
        "columns": describe_schema(model.schema),
        "y_scale": [float(model.y_scale.mean), float(model.y_scale.deviation)],
        "classes": model.classes,
        "predictor": _describe_predictor(model.predictor),
        "history": [model.history.train_loss, model.history.validation_loss],
        "held_out": model.held_out and asdict(model.held_out),
        "intervals": asdict(model.intervals) if isinstance(model.intervals, Intervals) else None,
        "noise": noise,
        "calibrated_on": model.calibrated_on and describe_schema(model.calibrated_on),
        "additive": model.additive and model.additive.plain(),
        "domain": asdict(model.domain),
        "for_bounds": for_bounds and for_bounds.plain(),
        "date_effects": model.date_effects,
        "effect_shown": model.effect_shown,
    }


def _describe_predictor(predictor: Predictor) -> Content:
    features = predictor.features
    plain = {
        "scale": astuple(features.scale),
        "encodings": list(features.encodings.items()),
        "pairs": [vars(pair) for pair in features.pairs],
    }
    return {
        "features": vars(features) | plain,
        "members": [vars(m) | {"network": _describe_network(m.network)} for m in predictor.members],
        "fused": predictor.fused,
        "trends": [vars(trend) for trend in predictor.trends],
    }


def _describe_network(network: Network) -> Any:
    try:
        lookups, denses = take_apart(network)
    except NotStock:
        return network  # a pickle can hold it as it is
    return {
        "loss": network.loss.name,
        "lookups": [_describe_lookup(each) for each in lookups],
        "dense": [[each.W.value, each.b and each.b.value] for each in denses],
    }


def _describe_lookup(lookup: Any) -> Content:
    if not isinstance(lookup, NoisyEmbedding):
        return {"C": lookup.C.value}
    prior = {"rho": lookup.rho.value, "counts": lookup.counts, "strength": lookup.strength}
    return {"C": lookup.C.value, **prior}


def rebuild(content: Content) -> Model:
    """Raises an error of some kind if the parts do not fit together."""
    content = upgraded(content)
    schema = rebuild_schema(content["columns"])
    held_out = content["held_out"]
    additive = content["additive"]
    for_bounds = content["for_bounds"]
    calibrated_on = content["calibrated_on"] and rebuild_schema(content["calibrated_on"])
    model = Model(
        schema,
        Scale(*map(np.array, content["y_scale"])),
        content["classes"],
        _rebuild_predictor(content["predictor"]),
        History(*content["history"]),
        held_out=held_out and HeldOut(**held_out),
        intervals=_rebuild_intervals(content, calibrated_on or schema),
        calibrated_on=calibrated_on,
        additive=additive and AdditiveModel.from_plain(additive, *shape_of(schema)),
        domain=TrainingDomain(**content["domain"]),
        for_bounds=for_bounds and AdditiveModel.from_plain(for_bounds, *shape_of(schema)),
        date_effects=content["date_effects"],
        effect_shown=content["effect_shown"],
    )
    _check(model)
    return model


def _rebuild_intervals(content: Content, schema: Schema) -> Intervals | Noise | None:
    sizes, width = shape_of(schema)
    noise = content["noise"]
    intervals = content["intervals"]
    if noise is not None:
        variance_network = noise["variance_network"] and _rebuild_predictor(
            noise["variance_network"]
        )
        if variance_network:
            _check_predictor(variance_network, sizes, width + 1, 1)
        return Noise(**noise | {"variance_network": variance_network})
    if intervals is None:
        return None
    scores = intervals["scores"]
    variance = intervals["variance_model"]
    variance = variance and AdditiveModel.from_plain(variance, sizes, width + 1)
    return Intervals(
        **intervals | {"scores": scores and Scores(**scores), "variance_model": variance}
    )


def _rebuild_predictor(content: Content) -> Predictor:
    plain = content["features"]
    parts = {
        "scale": Scale(*plain["scale"]),
        "encodings": dict(plain["encodings"]),
        "pairs": [Pair(**each) for each in plain["pairs"]],
    }
    members = [
        Member(**m | {"network": _rebuild_network(m["network"])}) for m in content["members"]
    ]
    trends = [Trend(**each) for each in content["trends"]]
    return Predictor(Features(**plain | parts), members, content["fused"], trends)


def _rebuild_network(content: Any) -> Network:
    if isinstance(content, Network):
        return content
    layers: list[Layer] = [Concatenate([_rebuild_lookup(**each) for each in content["lookups"]])]
    for W, b in content["dense"]:
        dense = Dense(0, 0)
        dense.W = Parameter(W)
        dense.b = Parameter(b)
        agree("a layer's weights and its bias", W.shape[1:], b.shape)
        layers += [dense, ELU()]
    kinds = REGRESSION_LOSSES | {CrossEntropy.name: CrossEntropy}
    return Network(layers[:-1], kinds[content["loss"]]())


def _rebuild_lookup(C: Array, rho: Any = None, counts: Any = None, strength: Any = 1) -> Embedding:
    if rho is None:
        lookup = Embedding(0, 0)
    else:
        agree("a lookup's arrays", (C.shape, len(C)), (rho.shape, len(counts)))
        lookup = noisy = NoisyEmbedding(counts, 0)
        noisy.rho = Parameter(rho)
        noisy.strength = strength
    lookup.C = Parameter(C)
    return lookup


def _first_row(sizes: list[int], width: int) -> Mixed:
    return Mixed(np.zeros((1, len(sizes)), np.int32), np.zeros((1, width)))


def _check(model: Model) -> None:
    schema = model.schema
    sizes, width = shape_of(model.schema)
    notes = {len(model.effect_shown), len(model.domain.unseen)}
    agree("the labels and their notes", notes, {len(sizes)})
    agree("the dates and their effects", set(model.date_effects) <= set(range(len(schema.dates))))
    if model.domain.stand_ins is not None:
        agree("the numbers and their stand-ins", model.domain.stand_ins.shape, (STAND_INS, width))
    _check_predictor(
        model.predictor, sizes, width, 1 if model.classes is None else len(model.classes)
    )
    for lookup, each in zip(model.predictor.members[0].lookups, schema.categories, strict=False):
        if isinstance(lookup, NoisyEmbedding):
            ours, theirs = (counts / counts.sum() for counts in (lookup.counts, each.counts))
            agree("the labels and their lookup", np.allclose(ours, theirs, rtol=1e-4))
    agree(
        "the target and its scale",
        np.isfinite(model.y_scale.undo(np.ones(()))) and model.y_scale.deviation >= 0,
    )
    agree("the target and its intervals", model.intervals is None, model.classes is not None)
    if model.intervals is not None:  # try them on a row
        one = Predictions(
            _first_row(*shape_of(model.calibrated_on or schema)), np.ones(1), np.zeros(1)
        )
        with collected(), np.errstate(invalid="raise"):
            model.intervals.deviation(one)
            model.intervals.interval(one, 0.5)


def _check_predictor(predictor: Predictor, sizes: list[int], width: int, outputs: int) -> None:
    features = predictor.features
    scale = predictor.features.scale
    shapes = {
        scale.mean.shape,
        scale.deviation.shape,
        features.gains.shape,
        features.limits[1].shape,
    }
    agree("the scale's arrays", len(shapes) == 1 and np.all(scale.deviation > 0))
    for c, table in features.encodings.items():
        agree("the labels and their encodings", len(table), sizes[c] + 1)
    for pair in features.pairs:
        agree("the pairs and their encodings", len(pair.table), len(pair.keys) + 1)
    for _, edges in (*features.edges, *features.knots):
        agree("the edges of the bins", np.all(np.diff(edges) > 0))
    agree("the numbers and their scale", len(features.spans) > 0 or len(scale.mean) == width)
    for trend in predictor.trends:
        found = trend.at(np.zeros((1, width))).shape, trend.slopes.shape
        agree("the dates and their trends", found, ((1, outputs), (outputs,)))
    row = features.apply(_first_row(sizes, width))
    bins = [len(e) + 1 for _, e in features.edges]
    for member in predictor.members:
        tables = [lookup.C.value for lookup in member.lookups]
        s = len(member.draws)
        agree("the labels and their lookups", list(map(len, tables)), sizes + bins)
        agree("the draws and the lookups", member.draws.shape, (s, sum(C.shape[1] for C in tables)))
        agree("the draws", 1 <= member.quick <= s and (s == 1 or s % 2 == 0))  # one pass, or pairs
        agree("the network and the target", member.network.forward(row).shape, (1, outputs))
