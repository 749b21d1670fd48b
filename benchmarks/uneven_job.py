"""A DDP job with one planted cause of slowness. It runs on NCCL if there is a GPU, and ranks share the first one.

Start it with torchrun. Sleeping stands for computing, so that ranks do not compete for the processor.
"""

import argparse
import os
import random
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader, Dataset, DistributedSampler

FAULTS = ("none", "loader", "compute", "kernel", "kernel-unread", "even-unread", "pauses", "checkpoint", "all-loaders")
BATCH = 4


class Samples(Dataset):
    def __init__(self, size: int, delay: float) -> None:
        self.size, self.delay = size, delay

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> torch.Tensor:
        if self.delay:
            time.sleep(self.delay)
        return torch.full((64,), index / self.size)


def spin_gpu(seconds: float) -> None:
    torch.cuda._sleep(int(seconds * 1.75e9))  # Cycles of an H100.


def train(args: argparse.Namespace) -> None:
    rank, on_gpu = dist.get_rank(), dist.get_backend() == "nccl"
    device, extra = "cuda" if on_gpu else "cpu", args.extra_ms / 1e3
    fault = args.fault if rank == args.rank or args.fault == "all-loaders" else "none"
    data = Samples(args.steps * BATCH * dist.get_world_size(), extra / BATCH if "loader" in fault else 0)
    loader = DataLoader(data, BATCH, sampler=DistributedSampler(data), num_workers=args.workers)
    layers = [torch.nn.Linear(64, args.width), *(torch.nn.Linear(args.width, args.width) for _ in range(args.layers))]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers).to(device))
    optimizer, began = torch.optim.SGD(model.parameters(), lr=1e-6), time.time()
    for step, batch in enumerate(loader):
        work = args.step_ms / 1e3 * random.uniform(1 - args.jitter, 1 + args.jitter)
        if args.fault.endswith("unread"):  # Nothing makes Python wait for the GPU.
            spin_gpu(work)
            batch = torch.ones(BATCH, 64, device=device)
        else:
            time.sleep(work)
        if fault == "compute" or (fault == "pauses" and step % 20 == 10) or (fault == "checkpoint" and step == 50):
            time.sleep(extra)
        loss = model(batch.to(device)).sum()
        if fault.startswith("kernel"):
            spin_gpu(extra)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if not args.fault.endswith("unread"):
            loss.item()
    loss.item()
    print(f"rank {rank}: {(time.time() - began) / args.steps * 1e3:.1f} ms a step")


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fault", choices=FAULTS, default="none")
    parser.add_argument("--rank", type=int, default=1)
    parser.add_argument("--extra-ms", type=float, default=0)
    parser.add_argument("--step-ms", type=float, default=50)
    parser.add_argument("--jitter", type=float, default=0.05, help="each step's work varies by this share, at random")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--backend", choices=("gloo", "nccl"))
    args = parser.parse_args(words)
    args.backend = args.backend or ("nccl" if torch.cuda.is_available() else "gloo")
    torch.set_num_threads(1)
    if args.backend == "nccl":  # NCCL lets ranks share a GPU if it takes them for different machines.
        os.environ.update(NCCL_HOSTID=os.environ["RANK"], NCCL_SOCKET_IFNAME="lo")
    dist.init_process_group(args.backend, **({"device_id": torch.device("cuda:0")} if args.backend == "nccl" else {}))
    train(args)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
