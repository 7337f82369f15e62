"""`lint-imports` holds the order of the folders, and this holds that of the files."""

import graphlib

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports within functions, and those for type checking alone, count too."""
    graph = grimp.build_graph("tacotron_tf", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)
