"""Work that NumPy does on host copies of device arrays, under the transfer guard."""
