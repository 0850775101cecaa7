"""A real ComfyUI for the demo, the tests and the benchmarks. The pack itself never imports this."""
