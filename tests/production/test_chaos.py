from tests.production import chaos


def test_nothing_is_lost_when_each_part_is_killed_frozen_or_out_of_disk(request, database, redis):
    if database == "postgresql":
        request.getfixturevalue(database)  # Skips if it is not installed.
    outcome = chaos.run(database, answers=900, kills=4)
    assert outcome["answers"] == 900
    assert outcome["retries"].keys() == {503, "no reply"}
