"""A user's CSV file, read by its columns' roles: target, predictors, weights, exposure and groups.

`training` reads the rows to learn from, without the columns that `ids` finds, and `description`
says how they were read. `new_rows` reads another file as a model's own was read.
`file` serves both.
"""
