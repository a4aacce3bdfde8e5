"""Runs a Go function between two PyTorch layers, on the tensor's own memory."""

# needs: go, torch

from pathlib import Path

import torch

import ndbridge as nd

normalize = nd.go.load(Path(__file__).with_name("normalize"))


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    first, second = (torch.nn.Linear(1024, 1024, device=device) for _ in range(2))
    batch = torch.rand(4096, 1024, device=device)

    with torch.no_grad():  # Autograd cannot see into Go.
        hidden = first(batch)
        before = nd.stats()
        result = normalize.Normalize(hidden)
        out = second(torch.from_dlpack(result))
        after = nd.stats()
        expected = second(torch.nn.functional.layer_norm(hidden, (1024,)))

    torch.testing.assert_close(out, expected, atol=1e-4, rtol=1e-4)
    moved = after.bytes_uploaded + after.bytes_downloaded
    moved -= before.bytes_uploaded + before.bytes_downloaded
    print(f"Go ran on {result.device} ({result.device.name}), and {moved} bytes were transferred")


if __name__ == "__main__":
    main()
