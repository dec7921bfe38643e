"""MAPL's layout, file names and keys, through a Fortran model."""


import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from command import cairn
from files import listing, open_raw
from harness import assert_mentions
from launcher import mpirun, program
from mapl_files import CHEMISTRY, LAND, LAND_LENGTHS, SURFACE, band, check_layout, contents
from mapl_files import counting, create_initial_restart, create_restart, cube_lengths, summary
from mapl_files import upside_down
from mapl_model import COLD, FILES, HOURLY, MARKS, START, STRETCH, STRETCH_KEYS, WARM, launch, model
from mapl_model import rc_file, refused, writing


pytestmark = MARKS


def test_a_c24_checkpoint_has_mapls_layout_and_its_reader_reads_it_equal():
    keys = writing(NX=2, NY=12, WRITE_RESTART_BY_OSERVER="YES") | {"G.IM_WORLD": 24, "G.LM": 72}
    model(keys, hours=1, ranks=26, way="optimised")
    values = counting(CHEMISTRY, cube_lengths(24, 72), 1)
    check_layout("chem_checkpoint", CHEMISTRY, values, "2019-07-01 01:00:00")
    assert read_like_mapl("chem_checkpoint", values, 24) == ""


def read_like_mapl(path, values, n):
    if not program("mapl_reader").exists():
        pytest.skip("netCDF-Fortran was not found")
    names = ["PS", "SPC_O3", "PLE"]
    done = subprocess.run(
        [program("mapl_reader"), path, str(n), "6", *names], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    wanted = np.concatenate([values[name].ravel() for name in names])
    np.testing.assert_array_equal(np.fromfile(f"{path}.raw"), wanted)
    return done.stdout.strip()


def test_stretching_and_upward_levels_are_written_as_mapl_reads_them():
    model(writing(CHECKPOINT_POSITIVE="Up") | STRETCH_KEYS)
    check_layout("chem_checkpoint", CHEMISTRY, upside_down(COLD), START, STRETCH, "up")
    assert read_like_mapl("chem_checkpoint", COLD, 4) == "stretch 2.50 37.10 242.00"


@pytest.mark.parametrize("server, ranks", [("YES", 8), ("NO", 6)])
def test_each_state_and_date_gets_mapls_name_and_its_own_time(server, ranks):
    states = ["CHEM_INTERNAL", "SURF_IMPORT", "SURF_EXPORT", "LAND_INTERNAL", "NONE_INTERNAL"]
    keys = {f"{state}_CHECKPOINT_FILE": f"{state.lower()}_checkpoint" for state in states}
    keys |= HOURLY | {"WRITE_RESTART_BY_OSERVER": server}
    model(keys, " ".join([*states, "SURF_INTERNAL"]), hours=3, ranks=ranks)
    layouts = {
        "chem_internal": (CHEMISTRY, cube_lengths()),
        "surf_import": (SURFACE, cube_lengths()),
        "surf_export": (SURFACE, cube_lengths()),
        "land_internal": (LAND, LAND_LENGTHS),
    }
    names = []
    for hour, ending in {1: ".20190701_0100z.nc4", 2: ".20190701_0200z.nc4", 3: ""}.items():
        for state, (fields, lengths) in layouts.items():
            if state != "surf_export" or hour == 3:
                names.append(f"{state}_checkpoint{ending}")
                time = f"2019-07-01 0{hour}:00:00"
                check_layout(names[-1], fields, counting(fields, lengths, hour), time)
    assert listing() == sorted(names)


def test_two_dates_in_flight_keep_their_own_times_and_values(scratch):
    log = scratch.parent / "calls"
    log.touch()
    slow_disk = dict(ROOT=scratch, LOG=log, KINDS="sync", ACTION="delay 0.2", FIRST=1, LAST=99)
    environment = {f"FAULT_{key}": value for key, value in slow_disk.items()} | {"FAULT_PATH": "*"}
    keys = writing(WRITE_RESTART_BY_OSERVER="YES") | HOURLY
    ended = model(keys, hours=2, ranks=7, preload=["faults"], env=environment)
    assert "published before the last checkpoint was taken: 0" in ended.stdout
    for hour, ending in {1: ".20190701_0100z.nc4", 2: ""}.items():
        values = counting(CHEMISTRY, cube_lengths(), hour)
        check_layout(f"chem_checkpoint{ending}", CHEMISTRY, values, f"2019-07-01 0{hour}:00:00")


def test_a_stop_file_ends_the_run_with_files_of_one_date():
    Path("stop").touch()
    model(writing(CAIRN_STOP_FILE="stop"), hours=20)
    final, mid_run = listing()
    hour = int(mid_run[len("chem_checkpoint.20190701_") :][:2])
    assert 0 < hour < 20
    for path in final, mid_run:
        values = counting(CHEMISTRY, cube_lengths(), hour)
        check_layout(path, CHEMISTRY, values, f"2019-07-01 {hour:02}:00:00")


def test_from_c_blocks_with_halos_are_reversed_and_split_and_can_gain_a_field():
    create_restart("chem_rst", CHEMISTRY, WARM)
    keys = FILES | HOURLY | {"RECORD_REF_DATE": 20190701, "CHECKPOINT_POSITIVE": "up"}
    keys |= {"SPLIT_CHECKPOINT": "YES", "NUM_WRITERS": 4, "CAIRN_WRITERS": 1}
    ended = mpirun(4, "mapl_blocks", rc_file(keys))
    assert ended.status == 0, ended.stderr
    for part in range(4):
        wanted = band(upside_down(WARM), part, 4)["SPC_O3"]
        before, after = (
            contents(f"chem_checkpoint{ending}_{part}") for ending in (".20190701_0000z.nc4", "")
        )
        assert list(before) == ["lon", "lat", "lev", "time", "SPC_O3"]
        assert list(after["AK"]) == [0, 1, 2, 3]
        np.testing.assert_array_equal([before["SPC_O3"], after["SPC_O3"]], [wanted, wanted])


def test_a_binary_restart_that_is_cut_short_is_refused_even_with_bootstrapping():
    record = np.zeros(96, "f4").tobytes()
    marker = np.int32(len(record)).tobytes()
    Path("chem_rst").write_bytes(marker + record + marker)
    refused(FILES | {"MAPL_ENABLE_BOOTSTRAP": "YES"}, "chem_rst", "cut short")


def test_a_reference_time_at_the_start_is_written_and_record_final_no_is_not():
    model(writing(RECORD_FINAL="NO") | HOURLY | {"RECORD_REF_DATE": 20190701}, hours=1)
    assert listing() == ["chem_checkpoint.20190701_0000z.nc4"]


def test_no_component_appears_when_another_of_its_date_fails():
    # With a date in its name, the missing directory is met only when the file is written.
    keys = writing(LAND_INTERNAL_CHECKPOINT_FILE="%y4/land", WRITE_RESTART_BY_OSERVER="YES")
    refused(keys, "2019/land", states="CHEM_INTERNAL LAND_INTERNAL", ranks=7)


def test_overwrite_checkpoint_holds_for_its_own_component():
    keys = writing(CHEM_overwrite_checkpoint=".true.", LAND_INTERNAL_CHECKPOINT_FILE="land")
    Path("chem_checkpoint").write_text("old")
    model(keys, "CHEM_INTERNAL LAND_INTERNAL")
    check_layout("chem_checkpoint", CHEMISTRY, COLD, START)
    refused(keys, "land", "overwrite_checkpoint", states="CHEM_INTERNAL LAND_INTERNAL")


def test_restarts_are_read_on_the_grid_and_in_tile_space():
    land = counting(LAND, LAND_LENGTHS, 1000)
    create_restart("chem_rst", CHEMISTRY, upside_down(WARM), STRETCH, "up")
    create_restart("land_rst", LAND, {name: array.astype("f8") for name, array in land.items()})
    keys = {"LAND_INTERNAL_RESTART_FILE": "land_rst", "LAND_INTERNAL_CHECKPOINT_FILE": "land"}
    keys |= FILES | STRETCH_KEYS | {"NX": 2}
    assert "found T T T T" in model(keys, "LAND_INTERNAL CHEM_INTERNAL", ranks=12).stdout
    check_layout("chem_checkpoint", CHEMISTRY, WARM, START, STRETCH)
    check_layout("land", LAND, land, START)


def test_gchps_initial_restart_is_read_and_what_it_lacks_is_bootstrapped():
    create_initial_restart("initial.nc4", {"SPC_O3": WARM["SPC_O3"], "SPC_NO": COLD["SPC_O3"]})
    os.symlink("initial.nc4", "chem_rst")
    refused(FILES, "chem_rst", "PS", "MAPL_ENABLE_BOOTSTRAP")
    assert "found T T T F" in model(FILES | {"MAPL_ENABLE_BOOTSTRAP": "yes"}).stdout
    check_layout("chem_checkpoint", CHEMISTRY, COLD | {"SPC_O3": WARM["SPC_O3"]}, START)


def test_a_missing_restart_needs_bootstrapping():
    refused(FILES, "chem_rst", "MAPL_ENABLE_BOOTSTRAP")
    assert "found F F F F" in model(FILES | {"MAPL_ENABLE_BOOTSTRAP": "YES"}).stdout
    check_layout("chem_checkpoint", CHEMISTRY, COLD, START)


@pytest.mark.parametrize(
    "in_file, in_run, essentials",
    [
        (STRETCH | {"TARGET_LON": np.float32(-118)}, STRETCH_KEYS, ["-118", "242"]),
        (STRETCH, {}, ["2.5", "unstretched"]),
        ({"STRETCH_FACTOR": STRETCH["STRETCH_FACTOR"]}, STRETCH_KEYS, ["2.5", "unstretched"]),
    ],
    ids=["other target", "plain run", "plain file"],
)
def test_a_restart_stretched_otherwise_is_refused(in_file, in_run, essentials):
    create_restart("chem_rst", CHEMISTRY, WARM, in_file)
    refused(FILES | in_run | {"MAPL_ENABLE_BOOTSTRAP": "YES"}, "chem_rst", *essentials)


def test_split_files_are_written_and_read_in_bands_that_cross_ranks():
    for part in range(4):
        marker = {"Split_Cubed_Sphere": np.int32(part + 1)}
        create_restart(f"chem_rst_{part}", CHEMISTRY, band(WARM, part, 4), marker)
    keys = FILES | {"SPLIT_RESTART": "YES", "NUM_READERS": 4, "SPLIT_CHECKPOINT": "YES"}
    keys |= {"NUM_WRITERS": 3, "LAND_INTERNAL_CHECKPOINT_FILE": "land"}
    assert "found T T T T" in model(keys, "LAND_INTERNAL CHEM_INTERNAL").stdout
    for part in range(3):
        marker = {"Split_Cubed_Sphere": np.int32(part)}
        check_layout(f"chem_checkpoint_{part}", CHEMISTRY, band(WARM, part, 3), START, marker)
    assert len(listing()) == 4 + 3 + 1

    os.remove("chem_rst_2")
    again = {"MAPL_ENABLE_BOOTSTRAP": "YES", "overwrite_checkpoint": "true"}
    refused(keys | again, "chem_rst_2")


def test_a_wrong_number_of_readers_is_named_and_not_blamed_on_the_grid():
    for part in range(3):
        create_restart(f"chem_rst_{part}", CHEMISTRY, band(WARM, part, 3))
    refused(FILES | {"SPLIT_RESTART": "YES", "NUM_READERS": 2}, "chem_rst_0", "NUM_READERS: 3")


def test_a_state_whose_keys_are_misspelt_is_logged_once_as_not_read_and_not_written():
    keys = {key.replace("CHEM", "CHEMM"): path for key, path in FILES.items()}
    said = model(keys | HOURLY | {"CAIRN_LOG": "true"}, hours=2).said
    for key in FILES:
        assert len([line for line in said if f"has no {key}" in line]) == 1


def give_date(path, date):
    with open_raw(path, "r+") as file:
        file.createDimension("time", 1)
        file.createVariable("time", "f8", "time").units = f"minutes since {date}"


@pytest.mark.parametrize(
    "numbers, second_date, essentials",
    [
        ([0, 1], "2019-07-02 00:00:00", [START, "2019-07-02 00:00:00"]),
        ([1, 0], START, ["numbered"]),
    ],
    ids=["dates", "swapped"],
)
def test_split_files_must_be_of_one_checkpoint(numbers, second_date, essentials):
    for part, (number, date) in enumerate(zip(numbers, [START, second_date])):
        marker = {"Split_Cubed_Sphere": np.int32(number)}
        create_restart(f"chem_rst_{part}", CHEMISTRY, band(WARM, number, 2), marker)
        give_date(f"chem_rst_{part}", date)
    keys = FILES | {"SPLIT_RESTART": "YES", "NUM_READERS": 2}
    refused(keys, "chem_rst_0", "chem_rst_1", *essentials)


def test_a_restart_of_another_date_is_read_and_both_dates_are_logged():
    create_restart("chem_rst", CHEMISTRY, WARM)
    give_date("chem_rst", "2016-01-01 00:00:00")
    (warning,) = [line for line in model(FILES).said if "warning" in line]
    assert_mentions(warning, "chem_rst", "2016-01-01 00:00:00", START)
    check_layout("chem_checkpoint", CHEMISTRY, WARM, START)


def test_stretching_in_lower_case_is_refused_unless_its_factor_is_1_or_it_is_mended():
    target = {"target_latitude": 37.1, "target_longitude": 242.0}
    create_restart("chem_rst", CHEMISTRY, WARM, {"stretch_factor": 2.5, **target})
    refused(FILES, "chem_rst", "stretch_factor", "cairn convert")
    cairn("convert", "chem_rst", "chem_rst", "--force")
    model(FILES | STRETCH_KEYS)
    create_restart("chem_rst", CHEMISTRY, WARM, {"stretch_factor": 1.0, **target})
    model(FILES | {"overwrite_checkpoint": "true"})


def test_a_cut_that_the_files_could_not_hold_is_refused():
    refused(FILES | {"SPLIT_RESTART": "YES", "NUM_READERS": 5}, 24, "NUM_READERS")
    keys = writing(CHEM_INTERNAL_CHECKPOINT_TYPE="binary", WRITE_RESTART_BY_FACE="YES")
    refused(keys, "binary", "pnc4")


def test_a_file_for_each_face_is_written_and_read():
    for face in range(6):
        create_restart(f"chem_face_{face + 1}_rst", CHEMISTRY, band(WARM, face, 6))
    model(FILES | {"READ_RESTART_BY_FACE": "YES", "WRITE_RESTART_BY_FACE": "YES"})
    for face in range(6):
        marker = {"Cubed_Sphere_Face_Index": np.int32(face + 1)}
        path, values = f"chem_face_{face + 1}_checkpoint", band(WARM, face, 6)
        check_layout(path, CHEMISTRY, values, START, marker, first_row=4 * face + 1)


def test_bootstrapping_does_not_pass_over_a_restart_that_is_split():
    create_restart("chem_rst_0", CHEMISTRY, band(WARM, 0, 2))
    refused(FILES | {"MAPL_ENABLE_BOOTSTRAP": "YES"}, "chem_rst_0", "SPLIT_RESTART")


def test_with_no_rank_to_spare_the_server_key_writes_inline_and_says_so():
    ended = model(writing(WRITE_RESTART_BY_OSERVER="YES", ROMIO_CB_WRITE="enable"))
    for words in "write inline", "ROMIO_CB_WRITE":
        assert len([line for line in ended.said if words in line]) == 1
    check_layout("chem_checkpoint", CHEMISTRY, COLD, START)


def test_historys_server_keeps_its_node_and_the_other_spare_ranks_write():
    keys = writing(WRITE_RESTART_BY_OSERVER="YES", IOSERVER_NODES=1, CAIRN_STATS_FILE="stats")
    ended = model(keys, ranks=10, preload=["nodes"], env={"NODE_OF_RANK": "0000000112"})
    assert "with servers 110111111" in ended.stdout  # a bit for each rank
    assert summary("stats")["writers"] == 2
    check_layout("chem_checkpoint", CHEMISTRY, COLD, START)


@pytest.mark.parametrize("server, writers", [("YES", 3), ("NO", 2)])
def test_inline_writers_are_one_a_node_or_num_writers(server, writers):
    keys = writing(WRITE_RESTART_BY_OSERVER=server, NUM_WRITERS=2, CAIRN_STATS_FILE="stats")
    model(keys, preload=["nodes"], env={"NODE_OF_RANK": "001122"})
    assert summary("stats")["writers"] == writers


def test_ranks_that_are_neither_model_nor_writer_are_let_go():
    assert_mentions(model(writing(), ranks=7).stderr, "not used")
    check_layout("chem_checkpoint", CHEMISTRY, COLD, START)


@pytest.mark.parametrize(
    "keys, essentials",
    [
        ({"CHEM_INTERNAL_CHECKPOINT_TYPE": "pnc5"}, ["CHEM_INTERNAL_CHECKPOINT_TYPE", "pnc4"]),
        ({"CHEM_INTERNAL_CHECKPOINT_FILE": "Restarts/chem"}, ["Restarts"]),
        ({"CAIRN_KEEP": 2}, ["CAIRN_KEEP", "CHEM_INTERNAL_CHECKPOINT_FILE"]),
        ({"NX": 2}, ["12", "6"]),
    ],
    ids=["type", "no directory", "sets", "few ranks"],
)
def test_what_cannot_be_honoured_stops_the_run_at_its_start(keys, essentials):
    ended = launch(writing() | keys, hours=1)
    assert ended.status not in (0, 124)
    assert_mentions(ended.said[-1], *essentials)
    assert "found" not in ended.stdout


def test_two_states_may_not_share_a_checkpoint_file():
    keys = writing(LAND_INTERNAL_CHECKPOINT_FILE="chem_checkpoint")
    essentials = "CHEM_INTERNAL_CHECKPOINT_FILE", "LAND_INTERNAL_CHECKPOINT_FILE"
    refused(keys, *essentials, states="CHEM_INTERNAL LAND_INTERNAL")


def test_a_named_file_follows_mapls_rules_too():
    create_restart("up.nc", CHEMISTRY, upside_down(WARM), positive="up")
    model({}, env={"FROM": "up.nc"})
    found = contents("named.nc")
    assert list(found["lat"]) == list(range(1, 25))
    np.testing.assert_array_equal(found["PLE"], WARM["PLE"])
    refused(STRETCH_KEYS, "up.nc", "unstretched", env={"FROM": "up.nc"})


def test_without_file_keys_the_states_go_into_sets_in_mapls_layout():
    model(STRETCH_KEYS, hours=2)
    assert "found T T T T" in model(STRETCH_KEYS, hours=1).stdout
    values = counting(CHEMISTRY, cube_lengths(), 3)
    path = "checkpoints/latest/CHEM_INTERNAL.nc"
    check_layout(path, CHEMISTRY, values, "2019-07-01 03:00:00", STRETCH)
    refused({}, "unstretched")


def test_mapl_3s_keys_give_a_directory_for_each_time():
    Path("cap.yaml").write_text(
        "mapl: {model_petcount: 6}\n"
        "cap: {checkpointing: {enabled: true, path: out, alarms: [{offsets: [PT1H]}]}}\n"
    )
    os.makedirs("out/2019-07-01T00:00:00")
    create_restart("out/2019-07-01T00:00:00/CHEM_internal.nc", CHEMISTRY, WARM)
    ended = mpirun(7, "fortran_mapl_checked", "cap.yaml", 2, "CHEM_INTERNAL")
    assert ended.status == 0, ended.stderr
    assert listing("out") == [f"2019-07-01T0{hour}:00:00" for hour in range(3)]
    with open_raw("out/2019-07-01T01:00:00/CHEM_internal.nc") as file:
        np.testing.assert_array_equal(file["SPC_O3"][...], WARM["SPC_O3"] + 1)
