"""Whole spawns of the shapes that have kernels of their own on the cuda target.

A spawn that is random throughout almost never meets all the conditions of such a kernel.
"""

from dataclasses import replace

from collectives import append, reduce
from expressions import UNIFORM_WORDS, Pointer, Scope, Variable
from program import Spawn
from ranks import kill
from steps import assign, pick, store, uniform_target, update
from syntax import Access, Body, Expression, Flow, Statement, collective, plain
from value_types import SCALARS, WORD

NARROW = [type_ for type_ in SCALARS if type_.is_narrow]


def declare_uniforms(scope: Scope) -> tuple[Scope, list[Statement]]:
    declarations = [plain(f"unsigned {name} = $0;", scope.uniform()) for name in UNIFORM_WORDS]
    return replace(scope, uniforms=scope.uniforms + UNIFORM_WORDS), declarations


def with_variable(scope: Scope, variable: Variable) -> Scope:
    return replace(scope, variables=(*scope.variables, variable))


def narrow_pointer(scope: Scope) -> Pointer:
    type_, offset = scope.random.choice(NARROW), scope.random.choice((0, 0, 0, 1, 8))
    return Pointer("text", type_, "letters", type_, offset, scope.chance(0.8), read_only=True)


def narrow_spawn(host: Scope, text: Pointer) -> Spawn:
    """Reads narrow elements at and near the rank, and then filters or reduces."""
    random = host.random
    scope, declarations = declare_uniforms(host)
    declarations.append(plain(f"{text.type.name} v1 = text[thread.rank];"))
    behind, ahead = random.randint(1, 4), random.randint(1, 4)
    neighbours = (
        "0",
        f"(thread.rank >= {behind} ? text[thread.rank - {behind}] : 7)",
        f"(thread.rank + {ahead} < n ? text[thread.rank + {ahead}] : 9)",
        f"(v1 % 2 && text[thread.rank + {ahead}] % 3)",
        f"text[thread.rank + {ahead}]",
        "thread.rank",
    )
    declarations.append(
        plain(f"unsigned v0 = {' + '.join(['v1', *random.sample(neighbours, 2)])};")
    )
    scope = with_variable(with_variable(scope, Variable("v0", WORD)), Variable("v1", text.type))
    light = replace(scope, loads=False)
    body = [pick(light, [kill, kill, reduce, append])]
    if scope.chance(0.3):
        body.append(pick(light, [reduce]))
    if "kill" in body[0].template or scope.chance(0.2):
        body += [pick(scope, [store]), plain("h1 += thread.size;")]
    return Spawn(0, tuple(declarations), (*body, plain("h0 += u0 ^ u1;")))


def tally(value: Expression) -> Statement:
    """Shows that a thread existed, whatever its rank and whenever it ran."""
    template = "atomicAdd(&result[mix($0) % m], $0 | 1);"
    return plain(template, value, access=Access("result", "atomicAdd", writes=True))


def worklist_level(scope: Scope) -> Body:
    """One fork and one kill. The low bits of v0 count the levels that a thread has left."""

    def work() -> list[Statement]:
        return [pick(scope, [assign, update]) for _ in range(scope.random.randrange(3))]

    # v0 differs between threads, so few of them have many children.
    counts = ("mix($0) % 3", "2", "mix($0) % 2", "mix(v0) % 300 ? mix($0) % 2 : 150")
    body = [plain(f"{uniform_target(scope)} += 3;")] * scope.chance(0.5) + work()
    body += [tally(Expression(WORD, "v0"))] * scope.chance(0.4)  # parents must then run ahead
    needed = (
        collective(f"v0 += 8 * thread.fork({scope.random.choice(counts)});", scope.word(1)),
        plain("v0 = mix(v0 + $0) << 3 | ((v0 & 7) - 1);", scope.word(1)),
        tally(Expression(WORD, "(v0 + $0)", (scope.word(1),))),
        collective("thread.kill((v0 & 7) == 0 || mix(v0 + $0) % 4 == 0);", scope.word(0)),
    )
    after = [tally(Expression(WORD, "v0"))] * scope.chance(0.4)
    return (*body, *(replace(statement, essential=True) for statement in needed), *after, *work())


def worklist_spawn(host: Scope) -> Spawn:
    """A loop of fork and kill, in threads that never look at their ranks."""
    random = host.random
    scope, declarations = declare_uniforms(replace(host, lists=()))
    declarations.append(plain(f"unsigned v0 = thread.rank << 3 | {random.randint(1, 5)};"))
    for index, type_ in enumerate([WORD, *random.choices(SCALARS, k=random.randrange(3))], 1):
        declarations.append(plain(f"{type_.name} v{index} = $0;", scope.value(type_)))
        scope = with_variable(scope, Variable(f"v{index}", type_))
    head = random.choice(
        ("while (thread.size > 0)",) * 3 + ("for (int r = 0; r < 3 && thread.size; r++)",)
    )
    level = worklist_level(replace(scope, ranks=False))
    loop = Statement(head + " {\n@0\n}", flow=Flow.LOOP, bodies=(level,))
    return Spawn(0, tuple(declarations), (loop, plain("h0 += u0 ^ u1;")))
