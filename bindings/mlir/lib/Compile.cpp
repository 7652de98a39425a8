#include "Compile.h"

#include "Decoder.h"
#include "Encoder.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace tenure {
namespace {

Location getLocation(const TenureDiagnostic &diagnostic, const HostHandles &handles, Location fallback) {
  if (diagnostic.line != 0)
    return FileLineColLoc::get(fallback.getContext(), toStringRef(diagnostic.file_name), diagnostic.line,
                               diagnostic.column);
  return handles.getLocation(diagnostic.location, fallback);
}

DiagnosticSeverity convertSeverity(TenureSeverity severity) {
  if (severity == TenureSeverity_Error)
    return DiagnosticSeverity::Error;
  return severity == TenureSeverity_Warning ? DiagnosticSeverity::Warning : DiagnosticSeverity::Remark;
}

void emitDiagnostics(const TenureOutput &output, const HostHandles &handles, Location moduleLocation) {
  DiagnosticEngine &engine = moduleLocation.getContext()->getDiagEngine();
  for (size_t index = 0; index < output.diagnostic_count;) {
    const TenureDiagnostic &entry = output.diagnostics[index++];
    Location location = getLocation(entry, handles, moduleLocation);
    Diagnostic diagnostic(location, convertSeverity(entry.severity));
    // A handler may keep the diagnostic, and a Twine, unlike a StringRef, is copied into it.
    diagnostic << Twine(toStringRef(entry.message));
    for (; index < output.diagnostic_count && output.diagnostics[index].severity == TenureSeverity_Note;
         ++index) {
      const TenureDiagnostic &note = output.diagnostics[index];
      diagnostic.attachNote(getLocation(note, handles, location)) << Twine(toStringRef(note.message));
    }
    auto reason = handles.unsupportedReasons.find(entry.location);
    if (entry.severity == TenureSeverity_Error && reason != handles.unsupportedReasons.end())
      diagnostic.attachNote() << Twine(reason->second);
    engine.emit(std::move(diagnostic));
  }
}

} // namespace

OwningOpRef<ModuleOp> compileModule(ModuleOp input, const TenureOptions &options) {
  HostHandles handles;
  EncodedArrays arrays = encodeModule(input, handles);
  TenureEncodedModule encoded = arrays.getView();
  std::unique_ptr<TenureOutput, decltype(&tenure_free_output)> output(
      tenure_compile_module(&options, &encoded), tenure_free_output);
  emitDiagnostics(*output, handles, input.getLoc());
  if (!output->succeeded)
    return nullptr;
  return decodeModule(output->module, handles, input.getLoc());
}

} // namespace tenure
