# shellcheck shell=bash
# What the stages share. Nothing that they make is kept in the checkout.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
cd "$source_dir" || exit

work_dir=${BELLOWS_CI_DIR:-/var/tmp/bellows-ci}
unstable_root=$work_dir/unstable
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(default_jobs)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_GENERATOR=Ninja
mkdir -p "$work_dir"

# Test files that are compiled as one share their instances of templates. This makes two batches.
# shellcheck disable=SC2034
test_batch_size=16

# Clang then counts the runs of each line, for the stage `coverage`. With this name of the file,
# all processes of a program count directly in it, so a death test's lines count too.
# shellcheck disable=SC2034
counting_flags="-fprofile-instr-generate -fcoverage-mapping"
counting_flags+=" -Xclang -mllvm -Xclang -runtime-counter-relocation"
# shellcheck disable=SC2034
counts_file=%c%m.profraw

# Real input files, if they lie beside the checkout.
data_dir=$(realpath -m ../shared/data)
[[ -d $data_dir ]] || data_dir=

# fresh_dir NAME: prints the path of a new, empty folder.
fresh_dir() {
  rm -rf "${work_dir:?}/$1"
  mkdir "$work_dir/$1"
  echo "$work_dir/$1"
}

# in_unstable COMMAND...: runs it in the Debian unstable root, which sees the checkout as /source.
# The mounts are private, so they end with the command.
in_unstable() {
  # shellcheck disable=SC2016
  unshare --mount sh -ec '
    root=$1 source=$2
    shift 2
    mkdir -p "$root/source"
    mount -t proc proc "$root/proc"
    mount --bind -o ro "$source" "$root/source"
    exec chroot "$root" env -i PATH=/usr/sbin:/usr/bin "$@"
  ' sh "$unstable_root" "$source_dir" "$@"
}
