/* Greedy decoding with static memory only. build.py generates model.h and defines the sizes. */
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static float cache[MAX_LENGTH * CACHE_WIDTH];
static float logits[VOCABULARY_SIZE];
static alignas(tenure_decode_WORKSPACE_ALIGNMENT) char workspace[4 << 20];
static char stdout_buffer[BUFSIZ];

static void require(bool condition, const char *message) {
  if (!condition) {
    fprintf(stderr, "error: %s\n", message);
    exit(EXIT_FAILURE);
  }
}

/* Writes row `length - 1` of the cache for `token`, and returns the most probable next token. */
static int64_t predict_token(int64_t token, int64_t length) {
  require(0 <= token && token < VOCABULARY_SIZE, "a token is outside the vocabulary");
  require(length <= MAX_LENGTH, "the sequence is longer than MAX_LENGTH");
  require(tenure_decode_sizes(length).workspace_bytes <= (int64_t)sizeof workspace,
          "the workspace is too small");
  tenure_decode(&token, cache, length, logits, workspace);

  int64_t best = 0;
  for (int64_t candidate = 1; candidate < VOCABULARY_SIZE; candidate++) {
    if (logits[candidate] > logits[best]) {
      best = candidate;
    }
  }
  return best;
}

int main(int argc, char **argv) {
  require(argc >= 3, "usage: decode COUNT TOKEN...");
  /* Otherwise the first printf allocates a buffer. */
  setvbuf(stdout, stdout_buffer, _IOLBF, sizeof stdout_buffer);

  int64_t length = 0;
  int64_t token = 0;
  for (int index = 2; index < argc; index++) {
    token = predict_token(atol(argv[index]), ++length);
  }
  for (long remaining = atol(argv[1]); remaining > 0; remaining--) {
    printf("%ld\n", (long)token);
    if (remaining > 1) {
      token = predict_token(token, ++length);
    }
  }
  return EXIT_SUCCESS;
}
