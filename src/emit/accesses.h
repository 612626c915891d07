/* What statements.c takes from accesses.c. A `guard` is "if (...) " or empty. */
#ifndef BSGP_EMIT_ACCESSES_H
#define BSGP_EMIT_ACCESSES_H

#include "emit/writer.h"

void put_read(Writer *writer, const char *guard, const Instr *instr, const char *address);
void put_write(Writer *writer, const char *guard, const Instr *instr, const char *address,
               const Instr *value);

void put_load(Writer *writer, const Instr *load);
/* A store, or a save. */
void put_store(Writer *writer, const Instr *store);
void put_atomic(Writer *writer, const Instr *atomic);
void put_restore(Writer *writer, const Instr *restore);
void put_fetch(Writer *writer, const Instr *fetch);
bool is_guarded_fetch(const Writer *writer, const Instr *fetch);

/* Addresses and conversions are written to suit the access that they serve. */
const char *offset_text(const Writer *writer, const Instr *offset);
const char *conversion_text(const Writer *writer, const Instr *conversion);

#endif
