#!/usr/bin/env bash
# Links the C tests and the example with the shared and the static libtenure, and runs them under valgrind.
# Usage: test.sh LIBRARY_DIRECTORY, after `cargo build --profile library --package tenure-c`.
set -euo pipefail
library_directory=$(realpath "$1")
cd "$(dirname "$0")"

for source in tests/api.c examples/bufferize.c; do
    program="$library_directory/$(basename "$source" .c)"
    compile=(cc -std=c11 -Wall -Wextra -Werror -pthread -I include "$source")
    "${compile[@]}" -L "$library_directory" -ltenure "-Wl,-rpath,$library_directory" -o "$program-shared"
    "${compile[@]}" "$library_directory/libtenure.a" -lm -o "$program-static"
    for linkage in shared static; do
        valgrind --quiet --error-exitcode=1 --leak-check=full "$program-$linkage"
    done
done
