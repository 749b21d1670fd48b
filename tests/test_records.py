import dataclasses
import pickle

import pytest

import nccl_doctor
from nccl_doctor.records import read_only


@read_only
class Place:
    file: str
    line: int = 1
    note: str = dataclasses.field(default="", compare=False, repr=False)


@read_only
class OtherPlace:
    file: str
    line: int = 1


def test_records_are_equal_and_hash_alike_by_their_compared_fields():
    assert len({Place("a"), Place("a", 1, "a note"), Place("a", 2), Place("b")}) == 3
    assert Place("a") != OtherPlace("a")
    assert Place("a") != ("a", 1)


def test_a_record_is_shown_replaced_and_pickled_like_any_dataclass():
    place = dataclasses.replace(Place("a", note="a note"), line=2)
    assert repr(place) == "Place(file='a', line=2)"
    assert dataclasses.astuple(pickle.loads(pickle.dumps(place))) == ("a", 2, "a note")


def test_the_public_records_stay_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        nccl_doctor.Evidence().line = 1
    for name in ("Diagnosis", "Finding", "Fix", "NotChecked"):
        assert getattr(nccl_doctor, name).__dataclass_params__.frozen
