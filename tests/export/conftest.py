import pytest

for library in ("onnx", "onnxruntime", "onnxscript"):
    pytest.importorskip(library, reason="the onnx extra is not installed")
