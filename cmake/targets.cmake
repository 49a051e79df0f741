# Compiler options, and the functions that declare libraries, executables and tests.

include(CheckCXXCompilerFlag)

add_library(seiche_options INTERFACE)
set_target_properties(seiche_options PROPERTIES EXPORT_NAME options)
target_include_directories(seiche_options INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_compile_features(seiche_options INTERFACE cxx_std_20)
target_compile_options(seiche_options INTERFACE -fno-math-errno)
if(SEICHE_NATIVE)
  check_cxx_compiler_flag(-march=native SEICHE_HAS_MARCH_NATIVE)
  if(SEICHE_HAS_MARCH_NATIVE)
    target_compile_options(seiche_options INTERFACE -march=native)
  endif()
endif()
if(SEICHE_CHECKED)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # Line numbers only: GCC takes minutes to follow the variables of one instrumented kernel.
  target_compile_options(seiche_options INTERFACE ${sanitizers} -O1 -g1)
  target_compile_definitions(seiche_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(seiche_options INTERFACE ${sanitizers})
endif()
if(SEICHE_FUZZ)
  target_compile_options(seiche_options INTERFACE -fsanitize=fuzzer-no-link)
endif()
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds)  # false alarms inside std::string
endif()

# Tests compile for longer than they run. nvcc takes one optimisation level only.
if(NOT SEICHE_BACKEND STREQUAL cuda)
  set(SEICHE_TEST_OPTIONS -O1)
endif()

# Headers that nearly every file includes are parsed once. nvcc cannot do so, and unity builds
# need not.
function(seiche_precompile target kind)
  if(SEICHE_BACKEND STREQUAL cuda OR CMAKE_UNITY_BUILD)
    return()
  endif()
  set(holder seiche_${kind}_headers)
  if(NOT TARGET ${holder})
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/empty.cpp" CONTENT "")
    add_library(${holder} OBJECT "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${holder} PRIVATE seiche_options)
    target_precompile_headers(${holder} PRIVATE <algorithm> <array> <cmath> <filesystem>
      <functional> <map> <memory> <numeric> <optional> <span> <string> <variant> <vector>)
    if(NOT kind STREQUAL host)
      target_link_libraries(${holder} PRIVATE Kokkos::kokkos)
      target_precompile_headers(${holder} PRIVATE <Kokkos_Core.hpp>)
    endif()
    if(kind STREQUAL test)
      target_link_libraries(${holder} PRIVATE GTest::gtest)
      target_precompile_headers(${holder} PRIVATE <gtest/gtest.h>)
      target_compile_options(${holder} PRIVATE ${SEICHE_TEST_OPTIONS})
    endif()
  endif()
  target_precompile_headers(${target} REUSE_FROM ${holder})
endfunction()

# seiche_export(NAME) puts the library seiche_NAME into the installed package, as seiche::NAME.
function(seiche_export name)
  set_target_properties(seiche_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY SEICHE_LIBRARIES seiche_${name})
endfunction()

# seiche_library(NAME [HOST file...] [KOKKOS file...] [USES target...] [HOST_USES target...])
#
# Defines and installs seiche::NAME. HOST files cannot include Kokkos; the host compiler builds them,
# quickly, under every preset, and they alone see the libraries in HOST_USES.
function(seiche_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HOST;KOKKOS;USES;HOST_USES")
  set(target seiche_${name})
  add_library(${target} STATIC ${arg_KOKKOS})
  add_library(seiche::${name} ALIAS ${target})
  seiche_export(${name})
  target_link_libraries(${target} PUBLIC seiche_options Kokkos::kokkos ${arg_USES})
  seiche_precompile(${target} kokkos)
  if(arg_HOST)
    add_library(${target}_host OBJECT ${arg_HOST})
    target_link_libraries(${target}_host PRIVATE seiche_options ${arg_HOST_USES})
    seiche_precompile(${target}_host host)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_host>)
    foreach(library IN LISTS arg_HOST_USES)
      target_link_libraries(${target} INTERFACE $<LINK_ONLY:${library}>)
    endforeach()
  endif()
endfunction()

# seiche_app(NAME SOURCES file... USES target...) defines the executable seiche-NAME. Those of
# apps/MODULE are installed.
function(seiche_app name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(seiche-${name} ${arg_SOURCES})
  target_link_libraries(seiche-${name} PRIVATE ${arg_USES})
  seiche_precompile(seiche-${name} kokkos)
  if(SEICHE_INSTALL AND CMAKE_CURRENT_SOURCE_DIR STREQUAL "${PROJECT_SOURCE_DIR}/apps/${module}")
    install(TARGETS seiche-${name} DESTINATION bin)
  endif()
endfunction()

# seiche_benchmarks(NAME SOURCES file... USES target...) adds benchmarks to seiche-bench.
function(seiche_benchmarks name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  if(SEICHE_TESTS)
    add_library(${name}_benchmarks OBJECT ${arg_SOURCES})
    target_link_libraries(${name}_benchmarks PUBLIC ${arg_USES} benchmark::benchmark)
    seiche_precompile(${name}_benchmarks kokkos)
    target_link_libraries(seiche-bench PRIVATE ${name}_benchmarks)
  endif()
endfunction()

# seiche_add_test(NAME [RANKS count] [ENVIRONMENT name=value...] COMMAND word...)
#
# Tests may run as root, on fewer cores than they have ranks and threads. Open MPI's jobs race to
# make and remove their common folder, so each test has its own. MPI leaks by design.
function(seiche_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" RANKS "ENVIRONMENT;COMMAND")
  if(arg_RANKS)
    string(APPEND name /${arg_RANKS}_ranks)
    list(PREPEND arg_COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS})
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  string(MD5 unique "${PROJECT_BINARY_DIR}/${name}")
  set(environment ${arg_ENVIRONMENT} OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
      OMPI_MCA_orte_top_session_dir=/tmp/ompi.${unique} ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 3600)
endfunction()

# seiche_test(NAME SOURCES file... USES target... [RANKS count...])
#
# Defines the GoogleTest program test-NAME. All its tests run on one rank; suites whose names begin
# with "Parallel" run on each count of RANKS too.
function(seiche_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;RANKS")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE ${arg_USES} seiche_testing)
  target_compile_options(test-${name} PRIVATE ${SEICHE_TEST_OPTIONS})
  seiche_precompile(test-${name} test)
  seiche_add_test(${name} COMMAND test-${name} --gtest_brief=1)
  foreach(ranks IN LISTS arg_RANKS)
    seiche_add_test(${name} RANKS ${ranks}
                    COMMAND $<TARGET_FILE:test-${name}> --gtest_brief=1 --gtest_filter=Parallel*)
  endforeach()
endfunction()

# seiche_fuzzer(NAME USES target...) defines fuzz-NAME from the current folder's fuzz.cpp.
function(seiche_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  if(SEICHE_BACKEND STREQUAL cuda)
    return()  # parsers are host code
  endif()
  add_executable(fuzz-${name} fuzz.cpp)
  target_link_libraries(fuzz-${name} PRIVATE ${arg_USES} seiche_fuzzing)
  target_compile_options(fuzz-${name} PRIVATE ${SEICHE_TEST_OPTIONS})
  if(NOT SEICHE_FUZZ)
    seiche_add_test(${name}/damaged_files COMMAND fuzz-${name})
  endif()
endfunction()

# seiche_python_tests(NAME [FILE]) runs pytest on the current folder, or on one file in it, whose
# tests drive executables.
function(seiche_python_tests name)
  seiche_add_test(${name}/executable
    COMMAND "${SEICHE_PYTHON}" -B -m pytest -q "${CMAKE_CURRENT_SOURCE_DIR}/${ARGN}"
    ENVIRONMENT "SEICHE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "CXX=${CMAKE_CXX_COMPILER}"
                SEICHE_BACKEND=$<IF:$<BOOL:${SEICHE_CHECKED}>,checked,${SEICHE_BACKEND}>)
endfunction()
