"""GraphVid on ComfyUI's LTX-Video: its encoders, its patcher and sampler, and a copy of it to train."""
