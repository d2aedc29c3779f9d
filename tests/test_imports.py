"""No module imports itself by way of others. `lint-imports` checks the layers of packages."""

import graphlib

import grimp


def test_there_is_no_import_cycle_even_inside_functions():
    graph = grimp.build_graph("predraw", cache_dir=None)
    assert "predraw.optimizer.tuning" in graph.find_modules_directly_imported_by("predraw.optimizer.optimize")
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)
