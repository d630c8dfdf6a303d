"""Make a few laboratory values go far: choose the leaves (`selection`), and correct any model with them (`adapt`).

Both rest on one idea. A model's error in a new laboratory is an offset, a slope, and a part that is alike for alike
spectra (`similarity`). `correction` fits that as a Gaussian process. No scikit-learn is needed, so a station can do it.
"""
