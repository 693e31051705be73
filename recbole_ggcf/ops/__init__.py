"""Geometry, the sparse product and the GGCF layer, as functions of tensors."""
