"""Attributes, coordinates and unlimited dimensions are stored in each format that has them."""


import h5py
import numpy as np

from arrays import make_fields
from files import open_raw, tool
from formats import COMPRESSED, PLAIN
from harness import UNLIMITED, Job, run
from small_model import LENGTHS, atmos, weather


def test_attributes_coordinates_and_unlimited_dimensions_reach_every_format_that_has_them():
    fields = make_fields(LENGTHS, lat="lat", lev="lev") | weather()
    storages = [storage for storage in (*PLAIN, *COMPRESSED) if storage.format != "binary"]
    jobs = [Job(2, 2, **storage.settings) for storage in storages]
    for storage, job in zip(storages, jobs):
        state = atmos(job, marks={"lev": UNLIMITED}).add(fields)
        state.set_attribute(None, "title", 'a "test" in °C')
        state.set_attribute("temp", "units", "K")
        state.set_attribute("temp", "valid_range", np.array([150, 350], "f4"))
        state.write(str(storage))
        length = state.call("ask_length", path=str(storage), dim="lat")
        job.checks.append(lambda call=length: np.testing.assert_equal(call.answer, 18))
    run(*jobs)
    for storage in storages:
        storage.check(str(storage), fields)
        with open_raw(str(storage)) as dataset:
            assert (dataset.title, dataset["temp"].units) == ('a "test" in °C', "K")
            assert dataset["temp"].valid_range.tolist() == [150, 350]
            assert dataset["temp"].dimensions == ("lev", "lat", "lon")
            assert [n for n, dim in dataset.dimensions.items() if dim.isunlimited()] == ["lev"]
        assert "temp(lev, lat, lon)" in tool("ncdump", "-h", str(storage))
    with h5py.File("hdf5-none") as file:
        assert (file.attrs["title"], file["temp"].attrs["units"]) == ('a "test" in °C', "K")
        assert file["temp"].dims[1][0] == file["lat"] and h5py.h5ds.is_scale(file["lat"].id)
