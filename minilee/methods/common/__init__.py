"""What the methods share.

protocol          scikit-learn's interface; `columnwise` adds the lookup of each label
supervised        the training rows of a model that has a target
domain            what those rows were like, and warnings for new rows that are different
quantifications   one column's C, with its labels
effects           what each category is worth, with bounds
ramps             a number as a piecewise linear curve
summary           tables that print; `tabular` is the table of one column's categories
"""
