from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Cairn(CMakePackage):
    """Checkpoint and restart for MPI models. Dedicated ranks write ordinary netCDF files while the
    model computes on, and restore them on any number of ranks."""

    # The clone that this recipe lies in.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant("fortran", default=True, description="Build the Fortran module")
    variant("command", default=True, description="Build the cairn command")
    variant("pnetcdf", default=False, description="Offer the format that writes through MPI-IO")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.21:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("mpi")
    depends_on("netcdf-c@4.9: +shared")
    depends_on("hdf5@1.10.8: +hl +shared")
    depends_on("jansson")
    depends_on("libyaml")
    depends_on("libdeflate")
    depends_on("isa-l")
    depends_on("libgd", when="+command")
    depends_on("parallel-netcdf", when="+pnetcdf")

    def cmake_args(self) -> list:
        arguments = [
            self.define("CAIRN_EXAMPLES", False),
            self.define("NETCDF_ROOT", self.spec["netcdf-c"].prefix),
            self.define_from_variant("CAIRN_FORTRAN", "fortran"),
            self.define_from_variant("CAIRN_COMMAND", "command"),
        ]
        if self.spec.satisfies("+pnetcdf"):
            return [*arguments, self.define("PNETCDF_ROOT", self.spec["parallel-netcdf"].prefix)]
        return [*arguments, self.define("PNETCDF_LIBRARY", False)]
