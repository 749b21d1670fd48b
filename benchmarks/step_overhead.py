"""What the agent's threads add to a step, measured within one process, since two processes differ by more than that.

    nccl-doctor run -- python benchmarks/step_overhead.py [--seconds 120] [--layers 8]

The job is one DDP rank whose steps are bound by Python, the worst case for threads that share the interpreter. They
are held still in every other stretch. Work that fell due meanwhile is let finish before the next stretch is timed, and
the stretches vary in length, so that no periodic work keeps falling between two of them.
"""

import argparse
import contextlib
import itertools
import math
import random
import statistics
import sys
import time

import torch
import torch.distributed as dist
from torch.utils.data import DataLoader

STRETCH_SECONDS, WARM_UP_SECONDS = 0.1, 20


@contextlib.contextmanager
def agent_held():
    (sampler,) = sys.modules["_nccl_doctor_agent.steps"]._running.values()
    with sampler.busy, sys.modules["_nccl_doctor_agent.start"]._heartbeat.busy:
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=120)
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

    def settle() -> None:
        time.sleep(0.002)
        with agent_held():
            train_for(0.005)

    train_for(WARM_UP_SECONDS)  # The agent looks more often in a job's first seconds.
    held, running = [], []
    for _ in range(int(args.seconds / STRETCH_SECONDS / 2)):
        seconds = STRETCH_SECONDS * random.uniform(0.5, 1.5)
        settle()
        with agent_held():
            held.append(train_for(seconds))
        settle()
        running.append(train_for(seconds))
    dist.destroy_process_group()
    added = [(watched - plain) / statistics.fmean(held) for watched, plain in zip(running, held, strict=True)]
    error = statistics.stdev(added) / math.sqrt(len(added))
    print(f"torch {torch.__version__} on {device}: {statistics.fmean(held) * 1e3:.2f} ms a step, {len(added)} pairs")
    mean, median = statistics.fmean(added), statistics.median(added)
    print(f"added: mean {mean:+.2%} (standard error {error:.2%}), median {median:+.2%}")


if __name__ == "__main__":
    main()
