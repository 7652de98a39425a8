"""Configures lit. The `check` target of CMakeLists.txt passes the parameters."""

import os

import lit.formats

parameters = lit_config.params  # noqa: F821
suite = config  # noqa: F821

suite.name = "Tenure"
suite.test_format = lit.formats.ShTest()
suite.suffixes = [".mlir"]
suite.test_source_root = os.path.dirname(__file__)
suite.test_exec_root = parameters["output_directory"]
suite.environment["PATH"] = parameters["llvm_tools"] + os.pathsep + os.environ["PATH"]
suite.substitutions.append(("%plugin-opt", f"mlir-opt --load-pass-plugin={parameters['plugin']}"))
suite.substitutions.append(("%toy-opt", parameters["toy_opt"]))
