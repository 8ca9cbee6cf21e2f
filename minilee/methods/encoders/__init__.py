"""Encoders set C by a rule, before any model is trained. The paper's section 2 lists them.

unsupervised   label, hashing and one-hot encoding, which never look at the target
target         a mean of the target for each category: plain, leave-one-out, and CatBoost's
"""

from .target import CatBoostEncoder, LeaveOneOutEncoder, TargetEncoder
from .unsupervised import HashingEncoder, LabelEncoder, OneHotEncoder

__all__ = [
    "CatBoostEncoder",
    "HashingEncoder",
    "LabelEncoder",
    "LeaveOneOutEncoder",
    "OneHotEncoder",
    "TargetEncoder",
]
