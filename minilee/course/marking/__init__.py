"""Marking a class's notebooks. `marker.mark` does it, in these steps:

exports    who handed in which files
platforms  how Moodle and Canvas name those files
archives   unpacking a zip file
answers    which exercises a notebook is for, and where its answers are
sitting    running one notebook
kernel     the Jupyter kernel that it runs in
unseen     `check` in that kernel, with cases that the student has not seen
gradebook  the tables that the teacher gets
scratch    the temporary folders, and what is copied into them
"""
