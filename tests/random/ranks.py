"""Random changes of rank. None makes more than `m` threads, which every buffer has room for."""

from dataclasses import replace

from collectives import append, checksum, fold_value, sort_keys
from expressions import Scope
from steps import THREAD_STEPS, Maker, pick, sequence, thread_steps, uniform_target, writable
from syntax import Access, Flow, Statement, collective, plain
from value_types import WORD

GROWTH = 8  # m is at least this many times n


def kill(scope: Scope) -> Statement:
    if scope.chance(0.1):
        return collective("thread.kill(thread.rank > $0 % 70);", scope.uniform())
    return collective("thread.kill(mix($0) % 4 == 0);", scope.word(1))


def split(scope: Scope) -> Statement:
    receiver = f"{uniform_target(scope)} = " * scope.chance(0.5)
    return collective(f"{receiver}thread.split($0);", scope.condition())


def sortby(scope: Scope) -> Statement:
    keys, operands = sort_keys(scope)
    return collective(f"thread.sortby({keys});", *operands)


def fork_into(scope: Scope, count: str) -> Statement:
    receiver = f"{scope.word_place()} += " * scope.chance(0.8)
    return collective(f"{receiver}thread.fork({count});", scope.word(1))


def fork(scope: Scope) -> Statement:
    counts = (
        "mix($0) % (3 * thread.size <= m ? 4 : 2)",
        "2 * thread.size <= m ? 2 : 1",
        "thread.rank == thread.size / 3 ? (m - thread.size) / 2 : mix($0) % 2",
        "mix($0) % 8 != 0",
    )
    return fork_into(scope, scope.random.choice(counts))


def first_fork(scope: Scope) -> Statement:
    """Needs no look at thread.size, but must run once and before any other growth."""
    counts = ("mix($0) % 3", "3", f"mix($0) % 5 ? 0 : {GROWTH}", "$0 % 4")
    return fork_into(scope, scope.random.choice(counts))


def reassign(scope: Scope) -> Statement:
    if scope.chance(0.25):
        return collective("reverse_ranks();")
    size = scope.random.choice(("", "(old + 1) / 2", "2 * old <= m ? 2 * old : old"))
    before = replace(scope, variables=(), cursor=None, gets=False, lists=(), ranks=False)
    return sequence(
        plain("int old = thread.size;"),
        collective("barrier(RANK_REASSIGNED);"),
        *[plain(f"require thread.size = {size};")] * bool(size),
        plain("unsigned kept = thread.rank * 7u + $0;", before.word(1)),
        plain("thread.oldrank = kept % (old ? old : 1);"),
        plain(f"{scope.word_place()} += kept;"),
    )


def by_key(scope: Scope) -> Statement:
    """Reduce by key: one thread is left for each run."""
    target = scope.word_place()
    if scope.chance(0.25):
        return collective(f"{target} += keep_unique(mix($0) % 700);", scope.word(1))
    word, operand = fold_value(scope, "segreduce", ", head")
    keys = scope.random.choice((3, 40, 5000))
    return sequence(
        plain(f"unsigned key = mix($0) % {keys};", scope.word(1)),
        collective(scope.random.choice(("thread.sortby(key);", "barrier;"))),
        plain("int head = thread.head(key);"),
        collective(f"{target} = {word};", operand),
        collective("thread.kill(!head);"),
    )


def share_flag(scope: Scope) -> Statement:
    """Several collectives over one flag, whose scans and sums the compiler then shares."""
    word, uniform = scope.word_place(), uniform_target(scope)
    uses = [
        f"{uniform} += reduce(+, flag);",
        f"{uniform} += reduce(+, !flag);",
        f"{word} += scan_inclusive(+, flag);",
        f"{word} += segreduce(+, {word}, flag);",
        f"{word} += sort_idx(flag);",
        f"{{ int at = flag; {uniform} += scan(+, at); {word} += at; }}",
        f"{{ int at = flag; if (scan(+, at) % 2) {word} += reduce(^, at); }}",
        f"for (int r = 0; r < 2; r++) {{ int at = flag; {uniform} += scan(+, at) + r; }}",
        *(f"compact({chosen.name}, $0, flag, BSGP_APPEND);" for chosen in scope.lists[:1]),
    ]
    element = scope.without_memory().value(scope.lists[0].type if scope.lists else WORD)
    change = scope.random.choice(("kill(!flag)", "kill(!flag)", "fork(flag)", "split(flag)"))
    return sequence(
        plain("int flag = mix($0) % 4 != 0;", scope.word(1)),
        *(collective(use, element) for use in scope.random.sample(uses, 3)),
        collective(f"thread.{change};"),
    )


def return_home(scope: Scope) -> Statement:
    """Threads change ranks, and then use the elements of the ranks that they had."""
    pointer = writable(scope)
    access = Access(pointer.buffer, "home", writes=True)
    use = f"{pointer.name}[home] {'+=' if pointer.type == WORD else '='} $0;"
    changes = (pick(scope, [kill, split, sortby]) for _ in range(scope.random.choice((1, 1, 2))))
    return sequence(
        plain("int home = thread.rank;"),
        *changes,
        plain(use, scope.value(pointer.type), access=access),
        optional=thread_steps(scope, 0, 2),
        at=2,
    )


def worklist(scope: Scope) -> Statement:
    """Threads fork until their fuel runs out. Most such loops never look at a rank."""
    inner = replace(scope, ranks=scope.chance(0.3), size=False)

    def work() -> list[Statement]:
        makers: list[Maker] = [*THREAD_STEPS, *[checksum, append] * scope.chance(0.5)]
        return [pick(inner, makers) for _ in range(scope.random.randrange(3))]

    children = "fuel > 3 ? mix($0) % 16 != 0 : mix($0 + fuel) % spread"
    spend = [
        replace(statement, essential=True)
        for statement in (
            collective("thread.kill(fuel == 0);"),
            fork_into(inner, children),
            plain("fuel--;"),
        )
    ]
    head = scope.random.choice(
        ("while (thread.size > 0)", "while (reduce(||, fuel))", "for (int r = 0; r < 3; r++)")
    )
    body = (*work(), spend[0], *work(), spend[1], *work(), spend[2])
    return sequence(
        plain(f"unsigned spread = {GROWTH} * thread.size <= m ? 3 : 2;"),
        plain(f"unsigned fuel = mix($0) % {scope.random.choice((4, 9))};", scope.word(1)),
        Statement(head + " {\n@0\n}", flow=Flow.LOOP, bodies=(body,)),
    )


RANK_CHANGES: list[Maker] = [kill, kill, split, sortby, sortby, fork, reassign]
RANK_CHANGES += [by_key, share_flag, return_home]
