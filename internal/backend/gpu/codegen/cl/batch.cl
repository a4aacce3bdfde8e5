// Many small launches as one. A single group runs them in order, each with its own
// kernel's code, so the results are those of separate launches.
//
// A record on the tape is a header, a byte for each buffer that gives its place in
// the table, and Params. Each bundle defines TABLE_PARAMS, TABLE and MEMBERS.

typedef struct {
  long length;
  long words[TAPE_WORDS];
} Tape;

typedef global uchar *Buffer;

#define BUFFER(n) table[record[1 + (n) / 8] >> (n) % 8 * 8 & 255]
#define EACH_GROUP ROLLED for (long group = 0; group < (*record >> 8 & 255); group++)

kernel void run(TABLE_PARAMS Tape given) {
#if BATCH_GROUP > 1
  local Buffer table[TABLE_SIZE];
  local long tape[TAPE_WORDS];
  local long2 shared[SHARED_PAIRS];
  // An argument stays out of private memory only if it is indexed by constants.
  // Work-items far apart take its lines in turn, so that their loads overlap.
  int id = get_local_id(0);
  Buffer buffers[TABLE_SIZE] = {TABLE};
  UNROLL for (int i = 0; i < TABLE_SIZE; i++) if (id == BATCH_GROUP - 1) table[i] = buffers[i];
  UNROLL for (int line = 0; line < TAPE_WORDS; line += 8) {
    if (id == line * 4 % BATCH_GROUP && line < given.length) {
      UNROLL for (int i = 0; i < 8; i++) tape[line + i] = given.words[line + i];
    }
  }
#define SYNCHRONIZE barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
  Buffer table[TABLE_SIZE] = {TABLE};
  long *tape = given.words, *shared = 0;
#define SYNCHRONIZE
#endif
  ROLLED for (int at = 0; at < given.length; at += tape[at] >> 16) {
    SYNCHRONIZE;
    ON_TAPE(const long) record = tape + at;
    switch (*record & 255) { MEMBERS }
  }
}
