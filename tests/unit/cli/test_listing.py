from semdeap.cli.listing import build_sections


def test_default_of_zero_is_listed():
    assert build_sections()["Keys [and their defaults]"]["elitism"].endswith(" [0]")
