"""`minilee fit`: a model, its test, and a page for somebody who has never heard of an embedding.

findings      the whole job, from a user's table to the files
assessment    three models on the test rows; `calibration` checks intervals and probabilities
conclusions   that in a few plain sentences
leaks         columns that give the answer away
columns       one column's effects and their file; `section` is its part of the page
pairs         two columns that interact
page          the page, which `pictures` draws for and `markup` escapes
units         effects as differences, factors or points; `wording` writes numbers and names
"""
