"""Pickles, and .npy and .npz files."""
