/* Every operation of the IR: OP(enumerator, printed name, operand count or -1, traits).
 * Comments give the operands in order, then the members of Instr that the operation uses.
 * Conditions are integers, true when not zero. "Rank" is the module's rank type. */

/* ---- Values that stand in no block ---- */
OP(CONST, "const", 0, PURE)   /* .bits or .real; a blob constant is all zero */
OP(UNDEF, "undef", 0, PURE)   /* any value */
OP(GLOBAL, "global", 0, PURE) /* the address of .global */
OP(PARAM, "param", 0, PURE)   /* the function's parameter number .index */

/* ---- Arithmetic, as in C. Both operands have one type, shift counts too. ---- */
OP(ADD, "add", 2, PURE | COMMUTES)
OP(SUB, "sub", 2, PURE)
OP(MUL, "mul", 2, PURE | COMMUTES)
OP(DIV, "div", 2, PURE)
OP(REM, "rem", 2, PURE)
OP(AND, "and", 2, PURE | COMMUTES)
OP(OR, "or", 2, PURE | COMMUTES)
OP(XOR, "xor", 2, PURE | COMMUTES)
OP(SHL, "shl", 2, PURE)
OP(SHR, "shr", 2, PURE)
OP(EQ, "eq", 2, PURE | COMMUTES) /* comparisons give an i32, 0 or 1 */
OP(NE, "ne", 2, PURE | COMMUTES)
OP(LT, "lt", 2, PURE)
OP(LE, "le", 2, PURE)
OP(NEG, "neg", 1, PURE)
OP(MUL_ADD, "mul_add", 3, PURE) /* a * b + c within one floating expression: may round once */
OP(CONVERT, "convert", 1, PURE) /* C's conversion between scalars; ptr to and from i64 or u64 */
OP(BITCAST, "bitcast", 1, PURE) /* the same bytes as another type */
OP(SELECT, "select", 3, PURE)   /* condition, if true, if false */
OP(OFFSET, "offset", 2, PURE)   /* ptr, i64 bytes */
OP(MATH, "math", -1, PURE)      /* calls bsgp_math_<.text> of bsgp/math.h on scalars */
OP(EXTRACT, "extract", 2, PURE) /* blob, i64 offset */
OP(INSERT, "insert", 3, PURE)   /* blob, i64 offset, part: the blob with that part replaced */

/* ---- Variables and memory ---- */
OP(SLOT, "slot", 0, 0)            /* the address of a thread variable of type .held, called .name */
OP(SHARED, "shared", 0, 0)        /* the same for a __shared__ variable */
OP(HOST, "host", 0, 0)            /* the address of the host variable .host */
OP(DECLARE, "declare", 1, EFFECT) /* slot: its declaration is reached, and it holds no value */
/* address, [i32 guard: if it is 0 nothing is read, and the value is 0]; .unaligned, .is_volatile */
OP(LOAD, "load", -1, READS)
OP(STORE, "store", 2, WRITES)            /* address, value; .unaligned, .is_volatile */
OP(COPY, "copy", 3, READS | WRITES)      /* to, from, u64 bytes */
OP(FILL, "fill", 3, WRITES)              /* to, i32 byte, u64 bytes */
OP(ATOMIC, "atomic", -1, READS | WRITES) /* address, [expected,] value, [guard]; .atomic */
OP(FENCE, "fence", 0, EFFECT)
OP(PRINT, "print", -1, READS | EFFECT) /* printf's arguments, promoted; gives an i32 */
OP(FAIL, "fail", 0, EFFECT | FAILS)    /* a run-time error saying .text; the thread stops */
OP(CALL, "call", -1, 0)                /* arguments; .callee */

/* ---- Control ---- */
OP(PHI, "phi", -1, 0) /* one value per predecessor */
OP(JUMP, "jump", 0, TERMINATOR)
OP(BRANCH, "branch", 1, TERMINATOR)  /* condition: goes to successor 0 if true, else to 1 */
OP(RETURN, "return", -1, TERMINATOR) /* [value] */

/* ---- The language's forms as the front end gives them; passes rewrite them into the core. ----
 * An "address" is that of a thread variable or part of one, which has type .held.
 * Folds use .combiner. Their x has the type that the operator works in, and they always have an
 * identity, built-in operators too. */
OP(THREAD_RANK, "thread.rank", 0, 0)
OP(THREAD_SIZE, "thread.size", 0, 0)
OP(THREAD_OLDRANK, "thread.oldrank", 0, 0)
OP(GROUP_ID, "group.id", 0, 0) /* these three have the rank type */
OP(GROUP_RANK, "group.rank", 0, 0)
OP(GROUP_SIZE, "group.size", 0, 0)
OP(FORM_BARRIER, "form.barrier", 0, COLLECTIVE)
OP(FORM_REDUCE, "form.reduce", 2, COLLECTIVE) /* x, identity */
/* x, identity, address: gives the total, and stores the prefix converted to .held */
OP(FORM_SCAN, "form.scan", 3, COLLECTIVE)
OP(FORM_INCLUSIVE, "form.inclusive", 2, COLLECTIVE) /* x, identity */
OP(FORM_SEGSCAN, "form.segscan", 4, COLLECTIVE)     /* x, identity, address, i32 head (0 or 1) */
OP(FORM_SEGREDUCE, "form.segreduce", 3, COLLECTIVE) /* x, identity, i32 head (0 or 1) */
OP(FORM_BROADCAST, "form.broadcast", 2, COLLECTIVE) /* i64 rank, x */
OP(FORM_HISTOGRAM, "form.histogram", 3, COLLECTIVE) /* bins, i64 count, i64 key */
OP(FORM_SORT_IDX, "form.sort_idx", -1, COLLECTIVE)  /* keys; gives a rank */
/* The host address of the list, the element, i32 keep or side (0 or 1), i32 flag; gives a rank. */
OP(FORM_COMPACT, "form.compact", 4, COLLECTIVE)
OP(FORM_SPLIT_LIST, "form.split_list", 4, COLLECTIVE)
OP(FORM_SORTBY, "form.sortby", -1, COLLECTIVE | RERANKS)    /* keys */
OP(FORM_SPLIT, "form.split", 1, COLLECTIVE | RERANKS)       /* i32 side (0 or 1); gives a rank */
OP(FORM_KILL, "form.kill", 1, COLLECTIVE | RERANKS)         /* i32 flag (0 or 1) */
OP(FORM_FORK, "form.fork", 1, COLLECTIVE | RERANKS)         /* count, any integer; gives a rank */
OP(FORM_REASSIGN, "form.reassign", 0, COLLECTIVE | RERANKS) /* barrier(RANK_REASSIGNED) */
OP(FORM_RESIZE, "form.resize", 1, COLLECTIVE | RERANKS) /* require thread.size = m; any integer */
OP(FORM_ADOPT, "form.adopt", 1, EFFECT)                 /* thread.oldrank = e; i64 */
OP(FORM_GET, "form.get", 2, EFFECT)                     /* i64 rank, address; gives a .held */
OP(FORM_PUT, "form.put", 3, EFFECT)                     /* i64 rank, address, a .held */
/* One operand per capture of .require: a slot, a host address, or a value such as thread.size. */
OP(FORM_REQUIRE, "form.require", -1, COLLECTIVE)
OP(FORM_GROUP_REDUCE, "form.group_reduce", 2, GROUPWISE) /* as form.reduce */
OP(FORM_GROUP_SCAN, "form.group_scan", 3, GROUPWISE)     /* as form.scan */
OP(GROUP_BARRIER, "group.barrier", 0, GROUPWISE)
OP(GROUP_SORT, "group.sort", -1, GROUPWISE) /* keys; gives a rank */

/* ---- The core that the forms become. ----
 * A "numbering" stands for one assignment of ranks to threads; each change of ranks gives a new
 * one. Only `barrier` orders memory: the folds are plain data flow. */
OP(START, "start", 0, ON_HOST | EFFECT)     /* gives the first numbering */
OP(COUNT, "count", 0, ON_HOST)              /* the number of threads that the spawn began with */
OP(RANK, "rank", 1, PURE)                   /* numbering */
OP(BARRIER, "barrier", 0, COLLECTIVE)       /* .index is 1 if the user wrote it as `barrier;` */
OP(COMBINE, "combine", 2, PURE)             /* one application of a built-in .combiner */
OP(REDUCE, "reduce", 3, COLLECTIVE | FOLDS) /* numbering, x, identity; built-in .combiner only */
/* numbering, x, identity, [head]: the fold over lower ranks, from the last head among them */
OP(SCAN, "scan", -1, COLLECTIVE | FOLDS)
OP(TOTAL, "total", 1, COLLECTIVE | FOLDS) /* scan: what a rank after the last would get */
/* A segmented scan, the scan that counts its heads, thread.size. A barrier comes before any use. */
OP(SEGMENT_TOTAL, "segment.total", 3, 0)
/* numbering, keep, new rank, new size: kept threads go on under their new ranks */
OP(MOVE, "move", 4, COLLECTIVE | RERANKS)
OP(CARRY, "carry", 2, 0) /* move, value: the value after the move */
/* The move that dropped the childless, each parent's first child, the number of children, [the
 * number of threads before the move, until simplify_forks]. */
OP(EXPAND, "expand", -1, COLLECTIVE | RERANKS | ON_HOST)
/* numbering, new size, the children of each thread. Once values are carried it is a resize. */
OP(REPEAT, "repeat", 3, COLLECTIVE | RERANKS | ON_HOST)
OP(PARENT, "parent", 1, 0) /* expand: the rank that this thread's parent had */
/* numbering, .index keys, [payload]. Each is a value or a column; the default payload is the rank.
 */
OP(SORT, "sort", -1, COLLECTIVE | ON_HOST)
OP(SORTBY, "sortby", -1, COLLECTIVE | RERANKS | ON_HOST) /* the same, and threads follow */
OP(SORTED, "sorted", -1, 0) /* sort, [column to write]: key .index, or the payload after the keys */
OP(COLUMN, "column", 1, ON_HOST) /* ptr: an array in device memory of one .held per rank */
/* numbering, size: threads with no values yet. .index is 1 for barrier(RANK_REASSIGNED) itself. */
OP(RESIZE, "resize", 2, COLLECTIVE | RERANKS | ON_HOST)
OP(ADOPT, "adopt", 1, EFFECT) /* a rank from before the resize */
OP(LOST, "lost", 0, 0)        /* a variable between a resize and an adopt */
/* numbering, value, valid rank, [offset]: its value at that rank. If .index, it must have one. */
OP(FETCH, "fetch", -1, PURE)
OP(ALWAYS, "always", 0, 0)        /* 1, but never folded: it gives an endless loop an exit */
OP(GROUP_OF, "group.of", 1, PURE) /* rank: its group, where groups have .index threads */
OP(QUOTIENT, "quotient", 2, PURE) /* u32 n, u64 (2^64 - 1) / d: gives n / d */
OP(LOOKUP, "lookup", 1, PURE)     /* i64 offset into .global */
OP(HISTOGRAM, "histogram", 3, READS | WRITES) /* bins, i64 count, i64 key */
OP(GROUP_SCAN, "group.scan", 2, GROUPWISE)    /* x, identity: the prefix */
OP(GROUP_TOTAL, "group.total", 1, GROUPWISE)  /* the group.scan just before it */
/* Checked, then removed. .text names the value, and .name the host variable that it is given to. */
OP(EXPECT_UNIFORM, "expect_uniform", 1, EFFECT)
OP(TRACE, "trace", 1, EFFECT) /* shows a debugger that .name has this value */

/* ---- What only the controller does ---- */
OP(HOST_READ, "host.read", 0, ON_HOST)            /* .host */
OP(HOST_WRITE, "host.write", 3, ON_HOST | EFFECT) /* whether to, i64 offset, value; .host */
OP(UPLOAD, "upload", 1, ON_HOST)                  /* value: the address of a copy on the device */
OP(SCRATCH, "scratch", 0,
   ON_HOST) /* device memory of a .held per thread, and one more; zeroed if .index */
OP(CHECK_COUNT, "check_count", 1, ON_HOST | EFFECT) /* raises an error unless it fits a rank */
OP(REQUIRE, "require", -1, COLLECTIVE | ON_HOST)    /* captures, as host addresses or values */
OP(APPEND, "append", 4, COLLECTIVE | ON_HOST)       /* list, flag, scratch, count */

/* ---- Added by planning ---- */
/* The operands of these two are the blobs that the host must keep until then. */
OP(LAUNCH, "launch", -1, ON_HOST | EFFECT) /* ends a kernel; .text says why */
OP(AWAIT, "await", -1, ON_HOST | EFFECT)   /* the host waits for what kernels computed so far */
OP(SAVE, "save", 1, EFFECT)                /* value: writes it to its stream */
OP(RESTORE, "restore", 1, 0)               /* value: reads it from its stream */
OP(KEEP, "keep", 1, 0)                     /* value: a copy that gets a stream of its own */
