"""A fitted model as one ONNX graph, traced from the code that predicts."""
