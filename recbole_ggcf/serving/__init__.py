"""The saved model and its answers. It needs only NumPy, pandas and safetensors."""
