"""The course as a web site, on which a student can do the exercises.

When the site is built, from the notebooks' stored outputs:

    pages      every file of the site; page.html and welcome.html are its templates
    lesson     a notebook's cells as HTML
    prose      Markdown as HTML
    formulas   TeX as MathML

In the browser:

    site.js    keeps the answers, and works the buttons
    python.js  starts, asks and ends the worker
    worker.js  loads Pyodide, which is Python compiled for browsers
    runner     runs a lesson's cells there
"""
