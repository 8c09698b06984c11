"""Write a model as an ONNX file, once it is seen to agree with `predict`."""

from importlib.util import find_spec

from seqcast.errors import missing_extra
from seqcast.export.graphs import graph_of
from seqcast.store.atomic import PathLike, atomic_file
from seqcast.training import progress


def export_onnx(model: object, path: PathLike) -> None:
    """Write a fitted forecaster or array model as one graph, from raw values to its answers."""
    graph = graph_of(model)
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("onnx", "Exporting")
    from seqcast.export.checking import check
    from seqcast.export.translating import translate

    with atomic_file(path) as scratch:
        progress.report("translating to ONNX")
        exported = translate(graph)
        progress.report("comparing with the model")
        check(exported, graph)
        scratch.write_bytes(exported.SerializeToString())
