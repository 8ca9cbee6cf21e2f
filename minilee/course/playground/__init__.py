"""The playground: the four corners of the course's square learn one table, side by side.

Python does all the learning, in the browser's worker or while the site is built:

    settings    what a reader can set, and the presets
    tables      the simulated tables
    own_table   a table from the reader's CSV file
    learners    the four corners and the two encodings, an epoch at a time
    contest     four learners on one table, and what there is to draw after each epoch
    live        the functions that the page calls in the worker
    page        the HTML, from body.html, and a recorded run of each preset
    server      the site on this computer, for `minilee playground`

JavaScript only draws:

    pictures.js    colours and numbers, for heatmap.js, dots.js (the rows of C) and curves.js
    view.js        puts a run's texts and pictures in their places
    address.js     the state of the page, as its address
    player.js      plays, pauses and steps through a live or a recorded run
    file.js        hands the reader's file to Python
    playground.js  connects the controls to all of these
"""
