"""The Spack recipe for Bellows. It finds the source from the clone or tarball that holds it."""

import hashlib
from pathlib import Path

from spack.package import (
    InstallError,
    cache_extra_test_sources,
    conflicts,
    depends_on,
    install_test_root,
    install_tree,
    license,
    run_after,
    variant,
    version,
    which,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

HOST_BACKENDS = {"serial": "Serial", "openmp": "OpenMP", "threads": "C++ threads"}
ROOT = Path(__file__).resolve().parents[5]
FIRST_RELEASE = "e2b14915c3ac0e83e70191fedce9dd5904028cd9"


def ask_git(*args: str) -> str:
    """Git's answer about this clone, or nothing if it has none."""
    git = which("git", required=True)
    return str(git("-C", str(ROOT), *args, output=str, fail_on_error=False)).strip()


def repository_with(revision: str) -> str:
    """This clone, unless it lacks the revision and has an origin. Spack's clones are shallow."""
    if ask_git("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}"):
        return ROOT.as_uri()
    return ask_git("config", "remote.origin.url") or ROOT.as_uri()


def source_digest() -> str:
    """Tells tarballs apart by what they install, so that Spack does not take one for another."""
    digest = hashlib.sha256()
    for folder in ("algorithms", "cmake", "core", "perf_tests"):
        for path in sorted(filter(Path.is_file, (ROOT / folder).rglob("*"))):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]


class Bellows(CMakePackage, CudaPackage):
    """Kokkos containers and algorithms for data whose size is known only at run time."""

    license("Apache-2.0")

    if (ROOT / ".git").exists():
        git = repository_with(FIRST_RELEASE)
        # The default is what the manual describes.
        version("main", branch="main", git=repository_with("refs/heads/main"), preferred=True)
        version("0.3.0", commit="0b4979719c5ebe3a563b8e435d8875b5520bc6eb")
        version("0.2.0", commit="f7440663c97e128e6e6701a1dc064bd5a91dd5b7")
        version("0.1.0", commit=FIRST_RELEASE)
    else:
        # A tarball may hold any commit, so it gets no number. Spack ranks "develop" above them all.
        has_code = False  # There is nothing to fetch: do_stage copies the files.
        version(f"develop-{source_digest()}")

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
    depends_on("cli11@2.1:", when="@0.3:", type="test")  # The tests build the examples.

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

    def do_stage(self, mirror_only: bool = False) -> None:
        super().do_stage(mirror_only)
        if not self.has_code:
            # A lock file, or @= on the command line, can name a version that is not declared.
            if self.version not in self.versions:
                raise InstallError(f"{ROOT} does not hold Bellows {self.version}")
            install_tree(str(ROOT), self.stage.source_path, ignore=lambda p: p.startswith("build"))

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
