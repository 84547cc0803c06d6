from helpers import compute_semantic_distance

from unit.operators.reference import assert_matches_reference, attempt_crossover


def test_klx_keeps_two_most_geometric_children_of_ten_crossovers(fixture):
    def breed_children(rules, *parents):
        parent_outputs = [fixture.evaluate_with_deap(tree) for tree in fixture.decode_trees(parents)]

        def compute_score(child):
            outputs = fixture.evaluate_with_deap(child)
            distance1, distance2 = (compute_semantic_distance(outputs, other) for other in parent_outputs)
            return distance1 + distance2 + abs(distance1 - distance2)

        candidates = []
        for _ in range(10):
            _, children = attempt_crossover(fixture, rules, *parents)
            candidates += children
        return sorted(candidates, key=compute_score)[:2]

    assert_matches_reference(fixture, "KLX", breed_children)
