"""usage: torch_upload.py BYTES. For each line that it reads, time PyTorch's upload of that much ordinary memory."""

import sys
import time

import torch  # type: ignore

tensor = torch.ones(int(sys.argv[1]), dtype=torch.uint8)
for _ in sys.stdin:
    start = time.perf_counter()
    tensor.to("cuda")
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
