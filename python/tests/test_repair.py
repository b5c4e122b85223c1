import deepmate
import pytest

COOKED = "kbK5/pp6/1P6/8/8/8/8/R4B2 w - - 0 1"


def test_the_repair_with_the_fewest_men_comes_first():
    repairs = deepmate.repair(COOKED, mate=2, solution="Ra6 bxa6 b7#")
    assert repairs.complete and repairs.verdict.startswith("Cooked") and len(repairs) > 20
    assert (repairs[0].change, repairs[0].soundness) == ("remove the white bishop on f1", "sound")
    assert all(deepmate.solve(it.fen, 2, test=True).tree().sound for it in repairs)


def test_an_option_without_effect_gets_a_warning():
    with pytest.warns(UserWarning, match="first has no effect"):
        deepmate.repair(COOKED, mate=2, time=0.01, first="Ra6")


def test_bad_input_is_named():
    with pytest.raises(deepmate.BadInputError, match="needs the number of moves"):
        deepmate.repair(COOKED)


def test_a_tree_has_a_status_for_each_move_and_a_statement():
    tree = deepmate.solve(COOKED, 2, test=True, solution="Ra6 bxa6 b7#").tree()
    assert [move["status"] for move in tree.main_line] == ["dual", "dual"]
    assert tree.main_line[1]["others"] == ["f1g2"]
    assert tree.statement.startswith("Cooked by 1.B")
