"""Judging a fit on rows that it has not seen.

splitting      which rows to hold out
copies         rows that repeat, and must be held out together; `fingerprints` compares rows
losses         each held-out row's loss
verdicts       whether one set of losses is clearly better than another
conformal      how far the target may fall from its prediction
"""
