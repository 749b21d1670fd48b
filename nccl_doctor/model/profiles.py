"""What the samples of the ranks' stacks and the checksums of their batches show."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from nccl_doctor.facts.evidence import SourceLine
from nccl_doctor.facts.pace import SameSamples
from nccl_doctor.facts.timings import Doing, Loader, Place, Profile, Timings
from nccl_doctor.model.rhythm import Steps

MIN_SAMPLES, _AMPLE_SAMPLES, _SPARSE_SECONDS = 20, 100, 0.15
_MIN_ROWS = 8
_COVER_EVERYTHING = ("SequentialSampler", "RandomSampler", "_InfiniteConstantSampler")
"""The last is that of an IterableDataset, which has to shard itself."""
Shares = dict[Place, float]
"""Of a rank's time."""


def samples_in(steps: Steps) -> list[tuple[float, float, Place]]:
    """Returns the samples that fall within the measured steps."""
    profile = steps.timings.profile or Profile()
    edges = [edge for step in steps.calls for edge in steps.span(step)]
    return [(time, weight, profile.places[n]) for time, weight, n in profile.samples if bisect_right(edges, time) % 2]


def _typical_samples(steps: Steps) -> list[tuple[float, float, Place]]:
    """A long job is sampled seldom, and its record may cover only seconds. The steps just before those count too."""
    samples, profile = samples_in(steps), steps.timings.profile or Profile()
    if not 0 < len(samples) < _AMPLE_SAMPLES or min(weight for _, weight, _ in samples[-3:]) < _SPARSE_SECONDS:
        return samples
    earlier = [(time, weight, profile.places[n]) for time, weight, n in profile.samples if time <= samples[-1][0]]
    return earlier[-_AMPLE_SAMPLES:]


def shares(steps: Steps) -> Shares | None:
    samples = _typical_samples(steps)
    total = sum(weight for _, weight, _ in samples)
    if len(samples) < MIN_SAMPLES or not total:
        return None
    found: Shares = defaultdict(float)
    for _, weight, place in samples:
        found[place] += weight / total
    return dict(found)


def share_of(doing: Doing, found: Shares) -> float:
    return sum(share for place, share in found.items() if place.doing == doing)


def loading_line(profile: Profile, found: Shares) -> SourceLine | None:
    """The line on which most of the loading time goes. With workers, the rank itself only waits for a queue."""
    loading = [place for place in found if place.doing == "data"]
    own = max(loading, key=lambda place: found[place]).at if loading else None
    return profile.worker_at or own if workers(profile) else own


def workers(profile: Profile) -> int | None:
    loader = _training_loader(profile)
    return loader.workers if loader else None


def _training_loader(profile: Profile) -> Loader | None:
    """Picks among those that were read with gradients on. A script may peek into another, or evaluate carelessly."""
    loaders = [loader for loader in profile.loaders if loader.trains]
    return max(loaders, key=lambda one: (one.sampler not in _COVER_EVERYTHING, len(one.rows)), default=None)


def same_samples(ranks: Sequence[Timings]) -> SameSamples | None:
    """Whether the replicas of a model all train on the whole data set."""
    profiles = [timings.profile for timings in ranks if timings.profile and timings.profile.data_parallel]
    loaders = [loader for loader in map(_training_loader, profiles) if loader and loader.sampler in _COVER_EVERYTHING]
    if not 2 <= len(loaders) == len(ranks) or len({loader.size for loader in loaders}) > 1:
        return None
    first, others = loaders[0], loaders[1:]
    rows = set(first.rows)
    if len(rows) < max(_MIN_ROWS, len(first.rows) // 2):  # Made-up batches, such as all ones.
        return None
    same_order = all(loader.rows[:_MIN_ROWS] == first.rows[:_MIN_ROWS] for loader in others)
    # Shuffled apart, two ranks' first samples overlap as far as they cover the data set.
    expected = len(rows) * min(len(rows) / first.size, 1) if first.size else len(rows)
    overlap = expected >= _MIN_ROWS and all(len(rows.intersection(o.rows)) >= expected / 2 for o in others)
    same_contents = first.contents is not None and all(loader.contents == first.contents for loader in others)
    return SameSamples(same_order, first.size, first.at) if same_order or overlap or same_contents else None
