"""Steering with no training: tensors in, tensors out. docs/method.md gives the equations and the departures."""
