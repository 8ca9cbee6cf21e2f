"""A reader's CSV file in the playground, and the command that serves the page."""

import gzip
import socket
import threading
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

from minilee import read_csv
from minilee.commands.cli import main
from minilee.course.playground import live, own_table, server

OWN = {"table": "own", "corners": "morals,additive"}


def csv(first, second, y, header="shop,item,price"):
    rows = [f"{a},{b},{value}" for a, b, value in zip(first, second, y, strict=True)]
    return "\n".join([header, *rows]).encode()


def contest_on(content, columns=None, **options):
    found = live.open_file("mine.csv", content, options)
    return live.new_contest(OWN, columns or found["suggestion"])


A, B = np.random.default_rng(0).integers(6, size=(2, 200))


def test_labels_keep_their_spelling_and_a_sum_is_learned_exactly():
    spellings = np.array(["1.1", "1.10", "007", "7", "1e3", ""])
    contest = contest_on(csv(spellings[A], B, 10 * A + B), ["price", "shop", "item"])
    assert contest.scene()["columns"][0]["labels"] == [*spellings[:5], "(missing)"]
    *_, last = filter(None, (contest.step()[0] for _ in range(10)))
    assert last["error"] < 1e-12
    assert (len(contest.table.train.y), len(contest.table.test.y)) == (150, 50)


def test_the_suggestion_passes_over_a_column_of_identifiers():
    identifiers = [f"id{i},s{a}" for i, a in enumerate(A)]
    content = csv(identifiers, [f"i{b % 3}" for b in B], A + B, "id,shop,item,price")
    assert live.open_file("mine.csv", content, {})["suggestion"] == ["price", "shop", "item"]


def test_a_target_of_two_labels_is_a_share_and_rows_without_one_are_counted():
    answers = np.where(A > 2, "yes", "no")
    answers[:3] = ""
    table = contest_on(csv(A, B, answers), ["price", "shop", "item"]).table
    assert table.target == "price = yes" and "missing target: 3." in table.description
    assert table.train.y.tolist() == (table.train.codes[:, 0] > 2).tolist()


def test_a_long_file_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(own_table, "MAX_ROWS", 100)
    table = contest_on(csv(A, B, A + B)).table
    assert len(table.train.y) == 75 and "a random sample of its 200 rows" in table.description


def test_the_options_of_read_csv_reach_it():
    content = csv(A, B, [f"{a + 1}.{b}00" for a, b in zip(A, B, strict=True)]).replace(b",", b";")
    assert contest_on(content, decimal="comma", header_line="1").table.train.y.min() == 1000
    assert contest_on(content, decimal="point", encoding="").table.train.y.min() == 1


def test_codes_that_are_mostly_numbers_can_be_called_labels():
    content = csv([*A[1:], "2B"], B, A + B)
    with pytest.raises(ValueError, match="categorical"):
        contest_on(content)
    table = contest_on(content, categorical="shop, item", numeric="price").table
    assert "2B" in table.columns[0].labels


@pytest.mark.parametrize(
    "content", [b"", b"a,b,y\n1,2,3\n1,2,3,4\n", b"PK\3\4\0\0", b"\x1f\x8b\x08 cut short"]
)
def test_a_bad_file_gets_the_message_of_read_csv(content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_bytes(content)
    with pytest.raises(ValueError) as expected:
        read_csv("mine.csv")
    with pytest.raises(ValueError) as found:
        live.open_file("mine.csv", content, {})
    assert str(found.value) == str(expected.value)


LARGE = b"a,b,y\n" + b"1,2,3\n" * 1_000_000
REFUSED = {
    "mine.csv is over the playground's limit of 5 MB": LARGE,
    "limit of 5 MB": gzip.compress(LARGE, 1),
    "needs three columns": b"a,y\nx,1\nz,2\n",
    "no column that can be the target": b"a,b,c\nu,u,u\nv,v,v\nw,w,w\n",
    "needs at least 20": csv(A[:19], B[:19], A[:19]),
    "the same in every training row": csv(A, B, 0 * A),
    "too large or too small": csv(A, B, A * 1e200),
    "'shop' has 1": csv(0 * A, B, A),
    "5,000 categories in a column, and 'shop' has 5,002": csv(
        range(5002), [1, 2] * 2501, range(5002)
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(message):
    with pytest.raises(ValueError, match=message):
        contest_on(REFUSED[message])


def test_the_target_cannot_also_be_a_label():
    with pytest.raises(ValueError, match="three different columns"):
        contest_on(csv(A, B, A + B), ["price", "price", "item"])


def test_the_server_sends_its_files_with_their_types_to_this_computer_alone(tmp_path):
    (tmp_path / "pyodide").mkdir()
    (tmp_path / "pyodide" / "pyodide.mjs").write_text("export {}")
    (tmp_path / "private.txt").write_text("not for the web")
    files = {"index.html": b"<h1>"} | server.pyodide_files(tmp_path / "pyodide")
    get = build_opener(ProxyHandler({})).open
    with server.server(files, 0) as serving:
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        host, port = serving.server_address
        assert host == "127.0.0.1"
        with get(f"http://{host}:{port}/?x=1") as page:
            assert page.read() == b"<h1>"
        with get(f"http://{host}:{port}/pyodide/pyodide.mjs") as script:
            assert script.headers.get_content_type() == "text/javascript"
        with pytest.raises(HTTPError, match="404"):
            get(f"http://{host}:{port}/pyodide/../private.txt")
        serving.shutdown()


def test_the_command_names_a_port_in_use_and_a_folder_that_is_not_pyodide(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["playground", "--port", str(taken.getsockname()[1])]) == 2
    assert "is in use: choose another with --port" in capsys.readouterr().err
    assert main(["playground", "--pyodide", str(tmp_path)]) == 2
    assert "has no file pyodide.mjs" in capsys.readouterr().err
