# The installed package. It holds only headers and CMake files and records no path, so it can be
# moved, and one copy serves every Kokkos.

include(CMakePackageConfigHelpers)

set(header_dir ${CMAKE_INSTALL_INCLUDEDIR}/bellows)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/Bellows)

install(DIRECTORY core/ algorithms/ DESTINATION ${header_dir} FILES_MATCHING PATTERN "*.hpp")
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/Bellows)
install(TARGETS bellows EXPORT BellowsTargets INCLUDES DESTINATION ${header_dir})
install(EXPORT BellowsTargets NAMESPACE Bellows:: DESTINATION ${package_dir})

# A new minor version keeps the interface, so it serves a program that asks for an earlier one.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/BellowsConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/BellowsConfig.cmake cmake/BellowsDependencies.cmake
              ${PROJECT_BINARY_DIR}/BellowsConfigVersion.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME bellows-${PROJECT_VERSION})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME bellows-${PROJECT_VERSION}-source)

  # The source tarball leaves out git's folder (a file, in a worktree), caches, earlier packages and
  # build folders. CPack matches these patterns against whole paths, so the paths are escaped.
  set(special "[][\\.*+?^$()|]")
  string(REGEX REPLACE "${special}" "\\\\\\0" root "${PROJECT_SOURCE_DIR}")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_IGNORE_FILES
      "/__pycache__/" "^${root}/\\.git(/|$)" "^${root}/\\.[a-z]+_cache/" "^${root}/build[^/]*/"
      "^${root}/_CPack_Packages/" "^${root}/bellows-[^/]*\\.tar\\.gz$")
  file(GLOB builds RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/*/CMakeCache.txt)
  list(TRANSFORM builds REPLACE "/CMakeCache.txt$" "")
  file(RELATIVE_PATH this_build ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  foreach(build IN LISTS builds this_build)
    string(REGEX REPLACE "${special}" "\\\\\\0" build "${build}")
    list(APPEND CPACK_SOURCE_IGNORE_FILES "^${root}/${build}/")
  endforeach()
  include(CPack)
endif()
