// The entry point for `mlir-opt --load-pass-plugin`.

#include "tenure.h"
#include "tenure/Passes.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Tenure", tenure_get_version(), tenure::registerPasses};
}
