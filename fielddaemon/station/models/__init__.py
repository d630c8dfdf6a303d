"""The models on board: which they are, and applying them to spectra and to factors."""
