from __future__ import annotations

from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, variant, version


class Jitcast(CMakePackage):
    """Compiles each CUDA kernel once per MPI job, and keeps it for the next."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("mpi", default=True, description="Build the collective cache")
    variant("program", default=True, description="Build the jitcast program and Slurm's hooks")
    variant("cuda", default=True, description="Make Spack's CUDA the default toolkit")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("fmt@9: +pic")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("tomlplusplus@3.3:")
    depends_on("xxhash@0.8:")
    depends_on("mpi@3:", when="+mpi")
    depends_on("hdf5@1.10:", when="+program")
    depends_on("cli11@2.1:", type="build", when="+program")
    depends_on("cuda@12:", type=("build", "run"), when="+cuda")

    def cmake_args(self) -> list[str]:
        args = [
            self.define("JITCAST_TESTS", False),
            self.define_from_variant("JITCAST_MPI", "mpi"),
            self.define_from_variant("JITCAST_PROGRAM", "program"),
        ]
        if self.spec.satisfies("+cuda"):
            args.append(self.define("JITCAST_DEFAULT_TOOLKIT", self.spec["cuda"].prefix))
        return args
