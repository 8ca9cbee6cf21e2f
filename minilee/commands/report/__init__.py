"""`minilee fit`: a model, its test, and a page for somebody who has never heard of an embedding.

findings     the whole job, from a user's table to the files
assessment   three models on the test rows
conclusions  that in a few plain sentences
leaks        columns that give the answer away
columns      one column's effects, as a file and as a part of the page
page         the page, which `pictures` draws for and `markup` escapes
"""
