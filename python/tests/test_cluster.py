"""A cluster, as a program that imports the package sees it."""

import subprocess
import sysconfig
from pathlib import Path

import deepmate
import pytest

MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
COMMAND = Path(sysconfig.get_path("scripts")) / "deepmate"


@pytest.fixture(scope="module")
def cluster():
    arguments = [COMMAND, "serve", "--no-open", "--port=0", "--threads=1", "--hash=16"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        yield deepmate.Cluster(server.stdout.readline().split()[-1])
        server.terminate()


def test_an_answer_has_its_proof_and_its_tree(cluster):
    answer = cluster.solve(MORPHY, mate=2, goal="all-keys")
    assert deepmate.verify(answer.proof()).mate == 2
    assert answer.tree().sound


def test_many_answers_keep_their_order(cluster, tmp_path):
    fens = [MORPHY, "nonsense", "7k/8/6K1/8/8/8/8/R7 w - -"]
    assert [answer.mate for answer in cluster.solve_many(fens, errors="keep")] == [2, None, 1]
    (tmp_path / "one.epd").write_text(f"{MORPHY} bm Ra5; dm 2;")
    assert [answer.audit for answer in cluster.solve_file(tmp_path / "one.epd")] == ["wrong"]


def test_a_job_can_be_left_paused_and_cancelled(cluster):
    [job] = cluster.submit([START])
    cluster.pause(job)
    assert cluster.jobs()[-1]["state"] == "paused"
    cluster.resume(job)
    cluster.cancel(job)
    assert [answer.verdict for answer in cluster.results(job)] == ["unknown"]
    with pytest.raises(deepmate.BadInputError, match="no job 999"):
        cluster.results(999)
