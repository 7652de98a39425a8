// An `mlir-opt` with the toy dialect and Tenure's passes.

#include "Toy.h"

#include "tenure/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  registry.insert<toy::ToyDialect>();
  tenure::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Toy optimizer\n", registry));
}
