# toy-opt: a tool with a dialect of its own, which links Tenure's passes.

list(APPEND CMAKE_MODULE_PATH "${MLIR_CMAKE_DIR}" "${LLVM_CMAKE_DIR}")
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} "${CMAKE_CURRENT_BINARY_DIR}")
add_mlir_dialect(Toy toy)

add_executable(toy-opt Toy.cpp toy-opt.cpp)
set_target_properties(toy-opt PROPERTIES UNITY_BUILD ON)
add_dependencies(toy-opt MLIRToyIncGen)
target_link_libraries(toy-opt PRIVATE TenureMLIR TenureMLIRHeaders MLIR LLVM)
