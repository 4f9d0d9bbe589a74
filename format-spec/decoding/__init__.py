"""The parts of decoder.py. The quoted headings are those of hdx.md."""
