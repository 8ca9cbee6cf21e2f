"""The `minilee` command. These are tools around the methods, and teach nothing about them.

cli      each command's flags
roles    reading a CSV file by its columns' roles: target, predictors, weights and groups
study    `minilee reproduce` and `minilee compare`
report   `minilee fit`, and the page that it writes
"""
