"""Awkward names and slips of the keys neither lose data nor pass unnoticed."""

import os
from pathlib import Path

import numpy as np
import pytest

from arrays import Field
from command import cairn, refusal
from files import create, listing


def write_small(path="a.nc"):
    create(path, {"x": 3}, {"a": Field("x", np.arange(3.0))})


@pytest.mark.parametrize("name", ["back\\slash.nc", '-%s "a,b" #mode=x', os.fsdecode(b"\xff.nc")])
def test_a_file_of_any_name_can_be_sealed_and_converted(name):
    write_small()
    os.rename("a.nc", name)
    cairn("seal", "--", name)
    cairn("convert", "--", name, name + "2")
    assert cairn("verify", "--", name, name + "2").count("ok, 1 of 1") == 2
    assert listing() == [name, name + "2"]
