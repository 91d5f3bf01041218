"""Against values that can be worked out on paper."""

import pytest

from benchmarks.runner import stats


def test_the_interval_of_a_fair_coin():
    estimate = stats.estimate([0, 1] * 200)
    assert estimate["interval"] == pytest.approx([0.5 - 0.049, 0.5 + 0.049], abs=0.004)
    assert estimate == stats.estimate([0, 1] * 200)
    assert stats.estimate([1]) == {"n": 1, "mean": 1, "interval": None}


@pytest.mark.parametrize(
    ("differences", "p"),
    [([0, 0], 1), ([1, -1], 1), ([1 / 3] * 5 + [0], 2 / 32), ([1] * 15 + [-1] * 5, 0.0414)],
)
def test_equal_differences_give_the_sign_tests_p(differences, p):
    assert stats.p_value(differences) == pytest.approx(p, abs=0.005)


def test_p_is_never_zero():
    assert stats.p_value([1] * 100) > 0


def test_pairs_share_their_questions_and_pay_for_their_number():
    good = {str(n): n % 7 / 6 for n in range(60)}
    poor = dict.fromkeys(list(good)[:8], 0)
    (alone,) = stats.compare({"good": good, "poor": poor})
    among, *others = stats.compare({"good": good, "poor": poor, "twin": good, "failed": {}})
    assert (alone["n"], alone["p_corrected"], among["p_corrected"]) == (8, 2 / 64, 6 / 64)
    assert among["interval"][0] < alone["interval"][0] < alone["interval"][1] < among["interval"][1]
    assert [pair["p_corrected"] for pair in others] == [1, 6 / 64]
