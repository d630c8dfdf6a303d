"""From a fitted estimator to an ONNX graph.

Every estimator writes its prediction once, in `forward`, with ordinary numpy expressions. Given an array, `forward`
computes. Given a `Tensor`, it records the same arithmetic, which `emit` turns into ONNX nodes. So the laptop and the
station cannot differ, and a new method needs no converter of its own.
"""
