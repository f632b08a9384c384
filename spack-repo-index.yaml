# Where `spack repo add` finds the recipe when it is given this repository's git URL.
repo_index:
  paths:
    - spack/spack_repo/bellows
