import pytest

import recbole_ggcf
from tests.helpers import made_up_table, prepare

TABLE = made_up_table(users=600).drop(columns="timestamp")


def test_validation_takes_the_same_sample_each_time():
    TABLE.to_csv("a.csv", index=False)
    first, second = (prepare("a.csv", valid_users=50).valid_data.uid_list for _ in range(2))
    assert len(first) == 50
    assert first.equal(second)


def test_a_sampled_test_says_so_and_gives_its_error(command):
    TABLE.to_csv("a.csv", index=False)
    printed = command("train", "-d", "a.csv", "--epochs=3", "--test_users=300", "--output=run").out
    assert "a sample of 300 of 600 users" in printed
    assert "± error" in printed
    run, whole = recbole_ggcf.resume("run"), recbole_ggcf.train("a.csv", epochs=3)
    hit, error = run.test["hit@10"], run.test_errors["hit@10"]
    assert error == pytest.approx((hit * (1 - hit) / 300) ** 0.5, rel=0.25)
    assert abs(hit - whole.test["hit@10"]) < 3 * error
    assert whole.test_errors == {}
