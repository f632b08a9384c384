# shellcheck shell=bash
# What scripts/demo and scripts/test share. Source it with the script's own arguments in "$@".

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${BELLOWS_BUILD_DIR:-$source_dir/build}
cmake_arguments=("$@")

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# usage SUMMARY: prints the help and exits, if it was asked for.
usage() {
  [[ ${cmake_arguments[0]:-} == -h || ${cmake_arguments[0]:-} == --help ]] || return 0
  cat <<END
usage: $0 [CMAKE_ARGUMENT...]

$1

Environment:
  Kokkos_ROOT, CMAKE_PREFIX_PATH  your own Kokkos (default: install the distribution's)
  BELLOWS_BUILD_DIR               where to build (default: build/)
  CMAKE_BUILD_PARALLEL_LEVEL      compilers at once (default: one per core and 2 GiB of memory)
END
  exit 0
}

# setting NAME: the paths in the environment variable NAME and in -DNAME=..., one a line.
setting() {
  local paths=${!1:-} argument
  for argument in "${cmake_arguments[@]}"; do
    if [[ $argument =~ ^(-D)?$1(:[A-Z]+)?=(.*) ]]; then paths+=":${BASH_REMATCH[3]}"; fi
  done
  tr -s ':;' '\n' <<<"$paths" | sed '/^$/d'
}

# holds PACKAGE: whether one of the prefixes on standard input holds that CMake package.
holds() {
  local prefix file
  while read -r prefix; do
    for file in "$prefix"/{.,"$1",{lib*,lib/*,share}/cmake/"$1"}/"$1"Config.cmake; do
      if [[ -f $file ]]; then return 0; fi
    done
  done
  return 1
}

user_provides() {
  holds "$1" < <(setting "$1_ROOT" && setting "$1_DIR" && setting CMAKE_PREFIX_PATH &&
    echo /usr/local)
}

available() { user_provides "$1" || holds "$1" <<</usr; }
on_path() { command -v "$1" >/dev/null; }

# Sets `missing` to the Debian packages without which no example can be built.
find_missing_basics() {
  # CMake would pass over a wrong Kokkos_ROOT, and a run meant for the GPU would use the CPU.
  if [[ -n $(setting Kokkos_ROOT) ]] && ! holds Kokkos < <(setting Kokkos_ROOT); then
    fail "Kokkos_ROOT names $(setting Kokkos_ROOT), which holds no installed Kokkos"
  fi
  missing=()
  on_path cmake || missing+=(cmake)
  on_path ninja || on_path make || missing+=(ninja-build)
  on_path c++ || [[ -n ${CXX:-}$(setting CMAKE_CXX_COMPILER) ]] || missing+=(g++)
  available Kokkos || missing+=(libtrilinos-kokkos-dev)
  available CLI11 || missing+=(libcli11-dev)
}

install_missing() {
  ((${#missing[@]} > 0)) || return 0
  on_path apt-get || fail "please install your system's equivalents of these Debian packages:" \
    "${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    on_path sudo || fail "packages are missing. As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing the distribution's packages: ${missing[*]}"
  # One unreachable source fails the update, and need not matter to these packages.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "could not install: ${missing[*]}"
}

default_jobs() {
  local jobs kib limit
  jobs=$(getconf _NPROCESSORS_ONLN)
  # nproc knows which cores are ours, but also obeys OpenMP's variables.
  if on_path nproc; then jobs=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc); fi
  if kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo 2>/dev/null) && [[ -n $kib ]]; then
    limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
    if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
    if ((kib >> 21 < jobs)); then jobs=$((kib >> 21)); fi
  fi
  echo $((jobs > 0 ? jobs : 1))
}

# configure [CMAKE_ARGUMENT...]: the user's own arguments come last, and so win.
configure() {
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(default_jobs)}
  if on_path ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  # Forget the last run's choices: a cached Kokkos would win over a new Kokkos_ROOT.
  cmake -S "$source_dir" -B "$build_dir" -U 'Kokkos*' -U 'Bellows_*' -U CMAKE_PREFIX_PATH \
    "$@" "${cmake_arguments[@]}"
}
