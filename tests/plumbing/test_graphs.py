from predraw.support.graphs import reachable


def test_the_order_is_breadth_first_and_cycles_end():
    edges = {"a": "cb", "b": "a", "c": "dc", "d": "", "e": "a"}
    assert "".join(reachable("a", edges.get)) == "acbd"


def test_a_long_chain_needs_no_recursion():
    assert list(reachable([5000], lambda node: [node - 1] if node else [])) == list(range(5000, -1, -1))
