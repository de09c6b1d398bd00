"""DINOv2-small on onnxruntime: its weights, its graph, and looking at a picture with it."""
