"""The course as a web site, on which a student can do the exercises.

When the site is built, from the notebooks' stored outputs:

    pages       every file of the site; page.html and welcome.html are its templates
    syllabus    each lesson's topic and time, as the guide gives them
    lesson      a notebook as the body of a page
    cells       a code cell as HTML
    prose       Markdown as HTML
    formulas    TeX as MathML

In the browser:

    reading.js  the contents, and printing
    screens.js  shows lesson 0 one screen at a time
    site.js     keeps the answers, and works the buttons
    editor.js   the keys of the box in which an answer is typed
    python.js   starts, asks and ends the worker
    worker.js   loads Pyodide, which is Python compiled for browsers
    runner      runs a lesson's cells there
    calls       calls any other function there, as the playground does
"""
