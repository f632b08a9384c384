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
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/__pycache__/" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
  include(CPack)
endif()
