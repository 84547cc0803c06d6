from semdeap.numerics.rng import RandomState, uniform


def test_uniform_follows_splitmix64_reference_outputs():
    random = RandomState(state=1234567)
    reference_words = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [uniform(random) for _ in reference_words] == [(word >> 11) / 2**53 for word in reference_words]
