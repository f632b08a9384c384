"""The Spack recipe for Bellows. It installs the checkout that holds this file."""

from pathlib import Path

from spack.package import (
    cache_extra_test_sources,
    conflicts,
    depends_on,
    install_test_root,
    license,
    run_after,
    variant,
    version,
    which,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

HOST_BACKENDS = {"serial": "Serial", "openmp": "OpenMP", "threads": "C++ threads"}


class Bellows(CMakePackage, CudaPackage):
    """Kokkos containers and algorithms for data whose size is known only at run time."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")
    version("0.2.0", branch="main")
    version("0.1.0", commit="e2b14915c3ac0e83e70191fedce9dd5904028cd9")

    for backend, title in HOST_BACKENDS.items():
        variant(backend, default=False, description=f"Require Kokkos's {title} backend")
        depends_on(f"kokkos+{backend}", when=f"+{backend}")

    variant("kokkos_kernels", default=False, description="Provide Bellows::kokkoskernels")
    variant("mpi", default=False, description="Provide Bellows::mpi")
    variant("benchmarks", default=False, description="Install bellows_benchmarks")

    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("kokkos@4.2:")
    depends_on("kokkos-kernels", when="+kokkos_kernels")
    depends_on("mpi", when="+mpi")
    depends_on("benchmark", when="+benchmarks")
    depends_on("cli11@2.1:", type="test")  # The tests build the examples.

    depends_on("kokkos+cuda+wrapper", when="+cuda")
    depends_on("kokkos-kernels+cuda", when="+cuda+kokkos_kernels")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
        depends_on(f"kokkos-kernels cuda_arch={arch}", when=f"+kokkos_kernels cuda_arch={arch}")

    conflicts("^kokkos@:4~cuda_lambda", when="+cuda", msg="Bellows's kernels are lambdas")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU, for example cuda_arch=90")
    conflicts("+openmp+threads", msg="Kokkos takes only one parallel host backend")

    sanity_check_is_file = ("include/bellows/Bellows.hpp",)
    test_requires_compiler = True

    def adapter_args(self, prefix: str) -> list[str]:
        return [
            self.define_from_variant(f"{prefix}_KOKKOSKERNELS", "kokkos_kernels"),
            self.define_from_variant(f"{prefix}_MPI", "mpi"),
        ]

    def cmake_args(self) -> list[str]:
        args = [
            *self.adapter_args("Bellows_ENABLE"),
            self.define_from_variant("Bellows_ENABLE_BENCHMARKS", "benchmarks"),
            self.define("Bellows_ENABLE_EXAMPLES", self.run_tests),
            self.define("CMAKE_SKIP_INSTALL_ALL_DEPENDENCY", True),
        ]
        if self.spec.satisfies("+cuda"):
            args.append(self.define("CMAKE_CXX_COMPILER", self["kokkos"].kokkos_cxx))
        return args

    @property
    def build_targets(self) -> list[str]:
        targets = ["bellows_benchmarks"] if self.spec.satisfies("+benchmarks") else []
        if self.run_tests:
            targets.append("bellows_demo")  # Runs the tutorials, which check their own results.
        return targets

    @run_after("install")
    def cache_application(self) -> None:
        cache_extra_test_sources(self, "install_test")

    def test_application(self) -> None:
        """Build and run an application against the installed package."""
        cmake = which("cmake", required=True)
        ctest = which("ctest", required=True)
        # The prefix of an external package, such as /usr, may hold another Kokkos.
        nodes = [self.spec["kokkos"], *self.spec.traverse(deptype="link")]
        cmake(
            *("-S", str(Path(install_test_root(self), "install_test")), "-B", "build"),
            self.define("CMAKE_CXX_COMPILER", self["cxx"].cxx),
            self.define("CMAKE_PREFIX_PATH", [node.prefix for node in nodes]),
            *self.adapter_args("WITH"),
        )
        cmake("--build", "build")
        ctest("--test-dir", "build", "--output-on-failure", "--no-tests=error")
