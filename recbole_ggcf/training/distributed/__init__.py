"""Several processes that share out the users of each step, on `torch.distributed`.

The leader is the process that was called. It alone splits, updates, validates and writes. At each
step it sends the weights and the batch, and the helpers send back the gradient of their share.
"""
