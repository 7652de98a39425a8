cmake_minimum_required(VERSION 3.24)
project(TenureMLIR LANGUAGES C CXX)

cmake_path(SET repository NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(TENURE_CARGO_PROFILE library CACHE STRING "The Cargo profile that libtenure is built with")
set(TENURE_CARGO_TARGET_DIR "${repository}/target" CACHE PATH "Cargo's target directory")
set(TENURE_STATIC_LIBRARY "" CACHE FILEPATH "A libtenure.a to link instead of running Cargo")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# MLIR_DIR selects any other installation or build tree.
find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Threads REQUIRED)

# The settings for C++ code that includes MLIR's headers.
add_library(TenureMLIRHeaders INTERFACE)
target_include_directories(TenureMLIRHeaders SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_features(TenureMLIRHeaders INTERFACE cxx_std_17)
target_compile_options(TenureMLIRHeaders INTERFACE
  -Wall -Wextra -fno-exceptions $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)

set(rust_library "${TENURE_STATIC_LIBRARY}")
if(NOT rust_library)
  find_program(CARGO cargo REQUIRED)
  string(REGEX REPLACE "^dev$" debug profile_directory "${TENURE_CARGO_PROFILE}")
  set(rust_library "${TENURE_CARGO_TARGET_DIR}/${profile_directory}/libtenure.a")
  add_custom_target(TenureCargo
    COMMAND "${CARGO}" build --package tenure-c --profile "${TENURE_CARGO_PROFILE}"
            --target-dir "${TENURE_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${repository}"
    BYPRODUCTS "${rust_library}"
    USES_TERMINAL VERBATIM)
endif()

# The passes, for tools that link them. The tool links MLIR itself.
add_library(TenureMLIR STATIC
  lib/Anchors.cpp
  lib/Compile.cpp
  lib/Decoder.cpp
  lib/Encoder.cpp
  lib/HostOpRewrite.cpp
  lib/OpSummary.cpp
  lib/Passes.cpp)
# A unity build parses MLIR's headers once.
set_target_properties(TenureMLIR PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON)
target_include_directories(TenureMLIR PUBLIC include ../c/include)
target_link_libraries(TenureMLIR PRIVATE
  TenureMLIRHeaders
  # Nothing refers to the objects that register Tenure's passes.
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,${rust_library}>"
  Threads::Threads ${CMAKE_DL_LIBS})
if(TARGET TenureCargo)
  add_dependencies(TenureMLIR TenureCargo)
endif()

# The plugin takes MLIR's symbols from the tool that loads it.
add_library(TenurePlugin MODULE lib/Plugin.cpp)
target_link_libraries(TenurePlugin PRIVATE TenureMLIR TenureMLIRHeaders)
# With -z now, a tool that lacks a symbol fails when it loads the plugin, not in the middle of a pass.
target_link_options(TenurePlugin PRIVATE LINKER:-z,now LINKER:--gc-sections LINKER:--exclude-libs=libtenure.a)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(example EXCLUDE_FROM_ALL)
  add_custom_target(check
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/lit" --succinct --verbose --no-progress-bar "${PROJECT_SOURCE_DIR}/test"
            "--param=llvm_tools=${LLVM_TOOLS_BINARY_DIR}" "--param=plugin=$<TARGET_FILE:TenurePlugin>"
            "--param=toy_opt=$<TARGET_FILE:toy-opt>" "--param=output_directory=${PROJECT_BINARY_DIR}/test"
    DEPENDS TenurePlugin toy-opt
    USES_TERMINAL VERBATIM)
endif()
