# Run at every build, so that results name the commit that was compiled, not the one configured.
# Takes SOURCE_DIR, OUTPUT and, to stand in for git, COMMIT.
if(NOT COMMIT AND EXISTS "${SOURCE_DIR}/.git")
  execute_process(
    COMMAND git describe --always --dirty --abbrev=12 --exclude=*
    WORKING_DIRECTORY "${SOURCE_DIR}"
    OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT COMMIT)
  set(COMMIT unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT [[
namespace Bench {
extern char const* const commit = "@COMMIT@";
}
]] @ONLY)
