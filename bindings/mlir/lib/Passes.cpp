// The two passes and their options.

#include "tenure/Passes.h"

#include "Anchors.h"
#include "Compile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

#include <deque>

using namespace mlir;

namespace tenure {
namespace {

/// What both passes share. `Derived::getPipeline` returns the text of the pipeline to run.
template <typename Derived>
class PassBase : public PassWrapper<Derived, OperationPass<>> {
public:
  PassBase() = default;
  // Options are not copyable; `Pass::clone` copies their values.
  PassBase(const PassBase &other) : PassWrapper<Derived, OperationPass<>>(other) {}

  /// Any other dialect that Tenure emits is one of the input's, or a dependency of one.
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, bufferization::BufferizationDialect, cf::ControlFlowDialect,
                    func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
  }

  void runOnOperation() override {
    std::string pipeline = static_cast<Derived *>(this)->getPipeline();
    SmallVector<const char *> modelFiles;
    for (const std::string &path : models)
      modelFiles.push_back(path.c_str());

    TenureOptions options = {};
    options.pipeline = pipeline.c_str();
    options.model_files = modelFiles.data();
    options.model_file_count = modelFiles.size();
    options.explain = explain;
    if (failed(compileAnchor(this->getOperation(), options)))
      this->signalPassFailure();
  }

private:
  Pass::ListOption<std::string> models{*this, "models",
                                       llvm::cl::desc("Model files, by path or by built-in name.")};
  Pass::Option<bool> explain{*this, "explain", llvm::cl::desc("Emits a remark for each copy in the output.")};
};

class BufferizePass : public PassBase<BufferizePass> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(BufferizePass)

  BufferizePass() { declareOptions(); }
  BufferizePass(const BufferizePass &other) : PassBase(other) { declareOptions(); }

  StringRef getName() const override { return "TenureBufferize"; }
  StringRef getArgument() const override { return "tenure-bufferize"; }
  StringRef getDescription() const override {
    return "Turns tensors into buffers and frees them, with Tenure";
  }

  std::string getPipeline() const {
    std::string pipeline = "bufferize{";
    llvm::raw_string_ostream stream(pipeline);
    for (const Option<bool> &flag : flags)
      stream << ' ' << flag.getArgStr() << '=' << (flag.getValue() ? "true" : "false");
    for (const auto &[option, defaultValue] : llvm::zip_equal(valueOptions, defaultValues))
      if (option.getValue() != defaultValue)
        stream << ' ' << option.getArgStr() << "={" << option.getValue() << '}';
    stream << '}';
    return pipeline;
  }

private:
  /// Declares each option that the library lists for `bufferize`. The library checks the values.
  void declareOptions() {
    TenurePassOption option;
    for (size_t index = 0; tenure_get_pass_option("bufferize", index, &option); ++index) {
      StringRef name = toStringRef(option.name);
      llvm::cl::desc summary(toStringRef(option.summary));
      std::string defaultValue = toStringRef(option.default_value).str();
      if (option.is_flag) {
        flags.emplace_back(*this, name, summary, llvm::cl::init(defaultValue == "true"));
      } else {
        valueOptions.emplace_back(*this, name, summary, llvm::cl::init(defaultValue));
        defaultValues.push_back(defaultValue);
      }
    }
  }

  // The pass points to its options, and a deque never moves its elements.
  std::deque<Option<bool>> flags;
  std::deque<Option<std::string>> valueOptions;
  SmallVector<std::string> defaultValues;
};

class PipelinePass : public PassBase<PipelinePass> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PipelinePass)

  explicit PipelinePass(StringRef text) { pipeline = text.str(); }
  PipelinePass(const PipelinePass &other) : PassBase(other) {}

  StringRef getName() const override { return "TenurePipeline"; }
  StringRef getArgument() const override { return "tenure-pipeline"; }
  StringRef getDescription() const override { return "Runs a pipeline of Tenure's passes"; }

  std::string getPipeline() const { return pipeline; }

private:
  Option<std::string> pipeline{*this, "pipeline",
                               llvm::cl::desc("Tenure's passes, in the syntax of --pass-pipeline.")};
};

} // namespace

std::unique_ptr<Pass> createBufferizePass() { return std::make_unique<BufferizePass>(); }

std::unique_ptr<Pass> createPipelinePass(StringRef pipeline) {
  return std::make_unique<PipelinePass>(pipeline);
}

void registerPasses() {
  registerPass(createBufferizePass);
  registerPass([] { return createPipelinePass(""); });
}

} // namespace tenure
