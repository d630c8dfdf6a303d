from pathlib import Path
MODEL = Path(__file__).with_name("model-1.onnx")
