"""What the agent's threads add to a step, measured within one process, since two processes differ by more than that.

    nccl-doctor run -- python benchmarks/step_overhead.py [--seconds 20] [--layers 8]

The job is one DDP rank whose steps are bound by Python, the worst case for threads that share the interpreter. They
are held still in every other stretch. Work that falls due meanwhile is done in the next, so the figure errs high.
"""

import argparse
import contextlib
import itertools
import math
import statistics
import sys
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader

STRETCH_SECONDS = 0.25


@contextlib.contextmanager
def agent_held():
    (sampler,) = sys.modules["_nccl_doctor_agent.steps"]._running.values()
    with sampler.busy, sys.modules["_nccl_doctor_agent.start"]._heartbeat.busy:
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--layers", type=int, default=8)
    args = parser.parse_args()
    torch.set_num_threads(1)
    device = "cuda:0" if torch.cuda.is_available() else "cpu"
    dist.init_process_group("gloo" if device == "cpu" else "nccl", store=dist.HashStore(), rank=0, world_size=1)
    layers = [torch.nn.Linear(64, 64) for _ in range(args.layers)]
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers).to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-9)
    batches = itertools.chain.from_iterable(itertools.repeat(DataLoader(torch.randn(4096, 64), 8)))

    def train_for(duration: float) -> float:
        begin, steps = time.perf_counter(), 0
        while time.perf_counter() - begin < duration:
            optimizer.zero_grad()
            loss = model(next(batches).to(device)).sum()
            loss.backward()
            optimizer.step()
            dist.all_reduce(loss.detach())
            loss.item()
            steps += 1
        return (time.perf_counter() - begin) / steps

    train_for(4)  # The agent looks more often in the first seconds after CUDA starts.
    held, running = [], []
    for _ in range(int(args.seconds / STRETCH_SECONDS / 2)):
        with agent_held():
            held.append(train_for(STRETCH_SECONDS))
        running.append(train_for(STRETCH_SECONDS))
    dist.destroy_process_group()
    added = [watched / plain - 1 for watched, plain in zip(running, held, strict=True)]
    error = statistics.stdev(added) / math.sqrt(len(added))
    print(f"torch {torch.__version__} on {device}: {statistics.fmean(held) * 1e3:.2f} ms a step, {len(added)} pairs")
    mean, median = statistics.fmean(added), statistics.median(added)
    print(f"added: mean {mean:+.2%} (standard error {error:.2%}), median {median:+.2%}")


if __name__ == "__main__":
    main()
