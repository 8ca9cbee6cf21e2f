"""Make the students' notebooks from the lessons in solutions/.

    python tutorials/build.py [NUMBER ...]

A lesson marks these things:

    # BEGIN ANSWER      what a student writes, as far as # END ANSWER
    **Predict.**        a prompt. The outputs from here to its answer are hidden
    **Answer.**         its answer, which is folded, as far as the end of the cell
    # Picture: ...      the description of the cell's next picture, as far as the comment goes
    tags=["solution"]   a cell for the teacher alone
    tags=["notebook"]   a cell that the site leaves out
    tags=["page"]       a cell that the site can run, as it does the exercises
    tags=["show"]       code that the site does not fold, although it draws a picture

The notebook is then run untouched, so that its pictures show before anything is installed.
"""

import html
import os
import re
import sys
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient

HERE = Path(__file__).resolve().parent
ANSWER = re.compile(r"^( *)# BEGIN ANSWER\n(.*?)^ *# END ANSWER$", re.DOTALL | re.MULTILINE)
STUB = r"\1raise NotImplementedError  # replace this line with your answer"
PICTURE = re.compile(r"^# Picture:(.*\n(?:#(?! Picture:).*\n)*)", re.MULTILINE)
PROMPT, REPLY = "**Predict.**", "**Answer.**"
FOLD = "<details>\n<summary>Answer</summary>\n\n{}\n\n</details>"
INLINE = "module://matplotlib_inline.backend_inline"  # any other backend would keep no picture
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def lessons():
    return sorted((HERE / "solutions").glob("[0-9][0-9]_*.py"))


def student_path(lesson):
    return HERE / f"{lesson.stem}.ipynb"


def solution_notebook(lesson):
    notebook = jupytext.read(lesson, fmt="py:percent")
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return notebook


def student_notebook(lesson):
    notebook = solution_notebook(lesson)
    notebook.cells = [c for c in notebook.cells if "solution" not in c.metadata.get("tags", [])]
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags")
        cell.id, cell.metadata = f"cell-{number}", {"tags": tags} if tags else {}
        if cell.cell_type == "code":
            cell.source = ANSWER.sub(STUB, cell.source)
            take_descriptions(cell)
    hide_predictions(notebook.cells)
    return notebook


def take_descriptions(cell):
    """Move them out of the code, where they would give a prediction away."""
    source = cell.source + "\n"
    if comments := PICTURE.findall(source):
        cell.metadata["pictures"] = [" ".join(c.replace("\n#", " ").split()) for c in comments]
        cell.source = PICTURE.sub("", source).strip("\n")


def hide_predictions(cells):
    """Fold each answer, and hide the outputs between it and its prompt."""
    waiting = ""  # the prompt that has had no answer yet
    for cell in cells:
        if cell.cell_type == "code":
            if waiting:
                cell.metadata["jupyter"] = {"outputs_hidden": True}
            continue
        before, reply, answer = cell.source.partition(REPLY)
        if reply:
            if not waiting or PROMPT in cell.source or re.search(r"^#+ ", answer, re.MULTILINE):
                raise ValueError(
                    f"an answer needs a prompt in an earlier cell, and no prompt or heading "
                    f"in its own: {answer[:80]}"
                )
            cell.source, waiting = before + FOLD.format(answer.strip()), ""
        for prompt in cell.source.split(PROMPT)[1:]:
            if waiting:
                raise ValueError(f"no {REPLY} follows the prompt: {waiting[:80]}")
            waiting = prompt
    if waiting:
        raise ValueError(f"no {REPLY} follows the prompt: {waiting[:80]}")


def pictures(cell):
    """The outputs that are a picture or a slider."""
    return [
        output
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
        or "<img " in output.get("data", {}).get("text/html", "")
    ]


def describe_pictures(notebook):
    """Give each picture of a notebook that has been run its description, as alt text."""
    for cell in notebook.cells:
        shown, descriptions = pictures(cell), cell.metadata.pop("pictures", [])
        if len(shown) != len(descriptions):
            raise ValueError(
                f"{len(shown)} pictures and {len(descriptions)} `# Picture:` comments in the "
                f"cell:\n{cell.source}"
            )
        for output, description in zip(shown, descriptions, strict=True):
            if "image/png" in output.data:
                output.metadata.setdefault("image/png", {})["alt"] = description
            else:
                before, after = re.split(r' alt=".*?"', output.data["text/html"], maxsplit=1)
                output.data["text/html"] = f'{before} alt="{html.escape(description)}"{after}'
    return notebook


def run(notebook):
    """Execute it in a fresh kernel, and keep no trace of when or where."""
    metadata = dict(notebook.metadata)
    client = NotebookClient(notebook, timeout=300, record_timing=False, coalesce_streams=True)
    # Beside the notebooks, as in Jupyter: lesson 13 imports lee.py from there.
    client.execute(cwd=HERE, env=os.environ | {"MPLBACKEND": INLINE})
    notebook.metadata = nbformat.from_dict(metadata)
    return notebook


def compile_kernels():
    """Beforehand, so that no notebook's output says that it is compiling."""
    from minilee import LEERegressor

    X = [["a"], ["b"]] * 20
    LEERegressor(verbose=False, random_state=0).fit(X, [0, 1] * 20).predict(X)


if __name__ == "__main__":
    compile_kernels()
    wanted = [int(number) for number in sys.argv[1:]]
    for lesson in lessons():
        if not wanted or int(lesson.name[:2]) in wanted:
            notebook = describe_pictures(run(student_notebook(lesson)))
            nbformat.write(notebook, student_path(lesson))
            print("wrote", student_path(lesson).name)
