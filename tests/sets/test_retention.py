"""Which sets are kept, and which one a job starts from."""

import json
import os
import shutil
import zlib
from pathlib import Path

from files import check_file, listing
from harness import Code, assert_mentions, run
from runs import Model, check_sets, contents, latest, leftovers, sets, steps_in, values


def test_nothing_is_deleted_by_default_and_keep_leaves_the_newest(writers):
    kept = {None: [1, 2, 3, 4, 5], 1: [5], 3: [3, 4, 5], 9: [1, 2, 3, 4, 5]}
    jobs = [Model(2, writers, directory=f"keep{keep}", keep=keep) for keep in kept]
    run(*(job.checkpoints(1, 2, 3, 4, 5) for job in jobs))
    for keep, steps in kept.items():
        assert check_sets(f"keep{keep}") == steps
        assert latest(f"keep{keep}") == 5 and not leftovers(f"keep{keep}")


def test_a_resumed_run_prunes_what_its_earlier_jobs_wrote():
    run(Model().checkpoints(1, 2, 3), Model(3, 1, keep=2).resumed(3).checkpoints(4))
    assert check_sets() == [3, 4]


def test_the_first_set_on_or_after_each_mark_is_kept_for_good_however_the_run_is_cut():
    steps, settings = [4, 8, 12, 16, 20, 24, 28, 32, 36, 38], dict(keep=1, keep_every="10 steps")
    jobs = [Model(2, 1, directory="whole", **settings).checkpoints(*steps)]
    for before, step in zip([None, *steps], steps):
        job = Model(directory="cut", **settings)
        jobs.append((job.resumed(before) if before else job).checkpoints(step))
    run(*jobs)
    assert check_sets("whole") == check_sets("cut") == [12, 20, 32, 38]


def test_keep_every_that_is_set_later_spares_the_marks_of_the_past_but_none_twice():
    settings = dict(keep=1, keep_every="10 steps")
    run(Model().checkpoints(5, 10, 15, 22, 25), Model(**settings).resumed(25).checkpoints(30, 35))
    assert check_sets() == [10, 22, 30, 35]
    shutil.rmtree(sets()[2])
    run(Model(**settings).resumed(35).checkpoints(36))
    assert check_sets() == [10, 22, 36]


def test_keep_every_month_follows_the_models_calendar():
    job = Model(keep=2, keep_every="1 month", calendar="360_day")
    dates = [(1, 20), (2, 1), (2, 15), (2, 30), (3, 2), (3, 10), (3, 20), (3, 30)]
    for step, date in enumerate(dates, 1):
        job.checkpoint(step, 2001, *date)
    run(job)
    assert check_sets() == [2, 5, 7, 8]


def test_named_files_and_the_users_own_are_never_pruned():
    run(Model().checkpoints(1))
    shutil.copytree(sets()[0], "checkpoints/000001_step1.bak")
    for name in ("notes.txt", ".hidden"):
        Path("checkpoints", name).write_text("mine")
    job = Model(keep=1).resumed(1)
    job.states["atmos"].write("checkpoints/named.nc")
    run(job.checkpoints(2, 3))
    mine = [".hidden", "000001_step1.bak", "named.nc", "notes.txt"]
    assert listing("checkpoints") == sorted([*mine, "000003_step3", "latest"])
    check_file("checkpoints/named.nc", values("atmos", 1))


def test_a_fresh_run_in_an_old_directory_never_prunes_the_older_runs_sets():
    run(Model().checkpoints(50, 60))
    before = contents(sets()[0]) | contents(sets()[1])
    (said,) = run(Model(keep=1).checkpoints(1, 2), Model(keep=1).resumed(2).checkpoints(3)).said
    assert_mentions(said, "000003_step1", "new run", "cairn_restore")
    assert check_sets() == [50, 60, 3] and latest() == 3
    assert contents(sets()[0]) | contents(sets()[1]) == before


def test_ten_members_start_from_one_set_and_leave_it_alone():
    run(Model(directory="spinup").checkpoints(1, 2))
    before, jobs = contents("spinup"), []
    starts = [(sets("spinup")[0], 1), ("spinup", 2), ("spinup/latest", 2), ("spinup/latest/", 2)]
    for n in range(10):
        start, step = starts[n % len(starts)]
        job = Model(1 + n % 3, n % 2, directory=f"member{n}", start_from=start, keep=1)
        jobs.append(job.resumed(step).checkpoints(10, 11 + n))
    run(*jobs)
    assert contents("spinup") == before and latest("spinup") == 2
    assert [check_sets(f"member{n}") for n in range(10)] == [[11 + n] for n in range(10)]


def test_start_from_counts_only_while_the_directory_has_no_set():
    run(Model(directory="spinup").checkpoints(9))
    os.makedirs("checkpoints/.cairn-set-0123456789abcdef")
    run(Model(start_from="spinup").resumed(9).checkpoints(3))
    shutil.rmtree("spinup")
    run(Model(start_from="spinup").resumed(3))


def test_a_start_from_that_holds_no_set_is_an_error_and_never_a_cold_start():
    os.mkdir("vacant")
    jobs = [Model(start_from=start) for start in ("vacant", "misspelt")]
    restores = [job.restore(expect=Code.DAMAGED) for job in jobs]
    run(*jobs)
    restores[0].mentions("start_from", "vacant")
    restores[1].mentions("start_from", "misspelt")


def test_a_set_or_its_directory_can_be_copied_moved_or_renamed():
    run(Model().checkpoints(1, 2))
    shutil.copytree(sets()[0], "archive/spun up")
    shutil.copytree(sets()[0], Path("lone", sets()[0].name))
    shutil.copytree("checkpoints", "links followed")
    shutil.move("checkpoints", "moved")
    assert Path("moved/latest/manifest.json").exists()
    run(
        Model(start_from="archive/spun up").resumed(1),
        Model(directory="lone").resumed(1),
        Model(directory="links followed").resumed(2).checkpoints(3),
        Model(directory="moved", keep=1).resumed(2).checkpoints(3),
    )
    assert latest("lone") == 1 and check_sets("moved") == [3]
    assert check_sets("links followed") == [1, 2, 3]


def test_a_set_that_is_linked_into_the_directory_is_restored_but_not_pruned():
    run(Model(directory="archive").checkpoints(1))
    os.mkdir("checkpoints")
    Path("checkpoints", sets("archive")[0].name).symlink_to(sets("archive")[0].resolve())
    run(Model(keep=1).resumed(1).checkpoints(2, 3))
    assert check_sets("archive") == [1] and steps_in() == [1, 3]


def test_the_newest_set_wins_over_a_stale_latest_which_is_then_mended():
    run(Model().checkpoints(1, 2))
    os.unlink("checkpoints/latest")
    os.symlink(sets()[0].name, "checkpoints/latest")
    run(Model().resumed(2))
    assert latest() == 2


def test_the_manifest_gives_the_version_the_clock_the_run_and_each_files_size_and_checksums():
    first = Model()
    first.checkpoint(1, 2024, 2, 29, 6, 30, 15)
    run(first, Model().resumed(1).checkpoints(2), Model().checkpoints(3))
    manifests = [json.loads((path / "manifest.json").read_text()) for path in sets()]
    assert manifests[0]["run"] == manifests[1]["run"] != manifests[2]["run"]
    assert manifests[0]["format_version"] == 1
    date = dict(year=2024, month=2, day=29, hour=6, minute=30, second=15)
    assert manifests[0]["clock"] == {"step": 1, **date}
    assert sorted(file["state"] for file in manifests[0]["files"]) == ["atmos", "ocean"]
    for file in manifests[0]["files"]:
        assert file["size"] == (sets()[0] / f"{file['state']}.nc").stat().st_size
        fields = values(file["state"], 1).items()
        assert file["fields"] == {k: f"{zlib.crc32(f.values.tobytes()):08x}" for k, f in fields}
