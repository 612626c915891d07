/* The short forms: functions without a return type, and variables declared by assignment.
 *
 * A name that libclang finds undeclared in a spawn is guessed to be an int, and is declared ahead
 * of the spawn's body by the prelude. Each later run shows the type of its first assignment, which
 * becomes the next guess. In a collective function the declarations follow the opening brace. */
#include <stdlib.h>
#include <string.h>

#include "front/lexer.h"
#include "front/prelude.h"
#include "front/unit.h"

bool add_missing_return_types(Unit *unit) {
    struct {
        char *key;
        Source *source;
        size_t offset;
        const char *type;
    } *missing = NULL;
    Message *messages = messages_of(unit);
    FOR_EACH (message, messages) {
        size_t offset;
        Source *source = locate_in_source(unit, message.location, &offset);
        if (!source || !after_prefix(message.text, "type specifier missing")) continue;
        CXCursor function = clang_getCursor(unit->parse.clang, message.location);
        const char *name = word_at(source->text + offset), *rest = source->text + offset;
        rest += strlen(name);
        if (function.kind != CXCursor_FunctionDecl || rest[strspn(rest, " \t\r\n")] != '(' ||
            strcmp(name, take_string(clang_getCursorSpelling(function))) != 0 ||
            !clang_equalLocations(clang_getCursorLocation(function), message.location))
            continue;
        bool is_done = false;
        FOR_EACH (insertion, source->insertions) is_done |= insertion.offset == offset;
        if (is_done) continue;
        __typeof__(*missing) entry = {arena_printf("%s:%zu", source->path, offset), source, offset,
                                      strcmp(name, "main") ? "void " : "int "};
        if (shgeti(missing, entry.key) < 0) shputs(missing, entry);
    }
    for (ptrdiff_t i = 0; i < shlen(missing); i++)
        source_insert(missing[i].source, missing[i].offset, missing[i].type);
    return shlen(missing) > 0;
}

/* The name that a message finds to be no variable, or NULL. */
static const char *missing_variable(Unit *unit, Message message) {
    const char *name = after_prefix(message.text, "use of undeclared identifier '");
    if (name) return word_at(name);
    if (!after_prefix(message.text, "non-object type")) return NULL;
    CXCursor function = clang_getCursor(unit->parse.clang, message.first_range);
    if (function.kind != CXCursor_DeclRefExpr) return NULL;
    return take_string(clang_getCursorSpelling(function));
}

static bool comes_before(CXSourceLocation a, CXSourceLocation b) {
    CXFile a_file, b_file;
    unsigned a_offset, b_offset;
    clang_getExpansionLocation(a, &a_file, NULL, NULL, &a_offset);
    clang_getExpansionLocation(b, &b_file, NULL, NULL, &b_offset);
    return clang_File_isEqual(a_file, b_file) && a_offset <= b_offset;
}

/* Messages come in the order of the text, so the search starts where the last one ended. */
static Symbol *function_around(Unit *unit, CXSourceLocation location, ptrdiff_t *last_found) {
    ptrdiff_t count = arrlen(unit->parse.functions);
    for (ptrdiff_t step = 0; step < count; step++) {
        ptrdiff_t at = (*last_found + step) % count;
        CXSourceRange extent = clang_getCursorExtent(unit->parse.functions[at]->cursor);
        if (!comes_before(clang_getRangeStart(extent), location) ||
            !comes_before(location, clang_getRangeEnd(extent)))
            continue;
        *last_found = at;
        return unit->parse.functions[at];
    }
    return NULL;
}

static const char *key_of(int spawn_number, const Symbol *function, const char *name) {
    if (spawn_number >= 0) return arena_printf("%d %s", spawn_number, name);
    return arena_printf("%s %s", function->name, name);
}

/* Puts a macro for declarations after the character `last`, if a source has that at the place.
 * Returns its number, or -1. */
static int anchor_after(Unit *unit, CXSourceLocation place, int distance, char last) {
    size_t offset;
    Source *source = locate_in_source(unit, place, &offset);
    if (!source || !(offset += distance) || source->text[offset - 1] != last) return -1;
    char *key = arena_printf("%zu %s", offset, source->path);
    int number = (int)shgeti(unit->anchors, key);
    if (number >= 0) return number;
    number = (int)shlen(unit->anchors);
    shput(unit->anchors, key, number);
    source_insert(source, offset, arena_printf(" _$locals_%d ", number));
    return number;
}

static void guess_missing_variables(Unit *unit) {
    Message *messages = messages_of(unit);
    int spawn_number = -1;
    ptrdiff_t last_function = 0;
    FOR_EACH (message, messages) {
        const char *number = after_prefix(message.text, SPAWN_MESSAGE);
        if (number) spawn_number = (int)strtol(number, NULL, 10);
        const char *name = missing_variable(unit, message);
        if (!name || is_reserved_word(name) || after_prefix(name, ALIAS_PREFIX)) continue;
        Symbol *function = function_around(unit, message.location, &last_function);
        if (!function) continue;
        Guess guess = {.name = name, .type = "int", .anchor = -1};
        guess.spawn_number = function->has_spawn ? spawn_number : -1;
        guess.key = key_of(guess.spawn_number, function, name);
        if (shgeti(unit->guesses, guess.key) >= 0) continue;
        if (!function->has_spawn && function->has_require)
            guess.anchor =
                anchor_after(unit, clang_getCursorLocation(function->body->cursor), 1, '{');
        if (guess.spawn_number >= 0 || guess.anchor >= 0) shputs(unit->guesses, guess);
    }
}

static bool is_inside(const Node *node, const Node *ancestor) {
    while (node && node != ancestor) node = node->parent;
    return node;
}

static bool is_in_require(const Node *node) {
    while (node && node->kind != NODE_REQUIRE) node = node->parent;
    return node;
}

/* The assignment that declares the variable, or NULL if its first use is none. A wrong guess
 * leaves an assignment that libclang could not type, with the same two children. */
static Node *declaring_assignment(const Symbol *variable) {
    if (!arrlen(variable->uses)) return NULL;
    Node *first = variable->uses[0], *assignment = first->parent;
    if (!assignment || arrlen(assignment->children) != 2 || assignment->children[0] != first ||
        (!is_plain_assignment(assignment) && assignment->kind != NODE_OTHER))
        return NULL;
    if (arrlen(variable->uses) > 1 && is_inside(variable->uses[1], assignment)) return NULL;
    return variable->scope.spawn || is_in_require(assignment) ? assignment : NULL;
}

static CType *assigned_type(Node *assignment) {
    return ctype_decay(as_written(assignment->children[1])->type);
}

typedef struct {
    Unit *unit;
    Scope scope;
    int anchor;
} Hoisting;

/* A variable whose record the spawn or collective function itself declares must follow that. */
static const char *name_hoisted_record(void *context, CType *type) {
    Hoisting *hoisting = context;
    const Symbol *record = symbol_of(hoisting->unit, type->record->declaration);
    if (!record->scope.function || record->scope.spawn != hoisting->scope.spawn)
        return type->record->spelling;
    CXSourceLocation end = clang_getRangeEnd(clang_getCursorExtent(record->statement));
    hoisting->anchor = record->scope.require ? -1 : anchor_after(hoisting->unit, end, 0, ';');
    return hoisting->anchor < 0 ? NULL : type->record->spelling;
}

/* The type that the assignment gives its variable, or NULL if that cannot be written. */
static const char *specifier_for(Hoisting *hoisting, Node *assignment) {
    CType *type = assigned_type(assignment);
    bool is_unknown = type->clang.kind == CXType_Dependent || type->kind == C_VOID ||
                      (type->kind != C_POINTER && clang_Type_getSizeOf(type->clang) < 0);
    const char *specifier =
        is_unknown ? NULL : ctype_specifier(type, name_hoisted_record, hoisting);
    return specifier && type->kind == C_FUNCTION ? arena_printf("%s *", specifier) : specifier;
}

static Guess *guess_for(Unit *unit, const Symbol *variable) {
    int spawn_number = variable->scope.spawn ? variable->scope.spawn->number : -1;
    return shgetp_null(unit->guesses,
                       key_of(spawn_number, variable->scope.function, variable->name));
}

static bool refine_guess(Unit *unit, Symbol *variable) {
    Node *assignment = declaring_assignment(variable);
    Guess *guess = guess_for(unit, variable);
    if (!assignment || !guess) return false;
    guess->is_used = true;
    variable->is_owned = is_in_require(assignment);
    variable->where = assignment->where;
    Hoisting hoisting = {unit, variable->scope, guess->anchor};
    const char *type = specifier_for(&hoisting, assignment);
    if (!type || !strcmp(type, guess->type)) return false;
    guess->type = type;
    guess->anchor = hoisting.anchor;
    return true;
}

bool refine_guesses(Unit *unit) {
    ptrdiff_t known = shlen(unit->guesses), anchors = shlen(unit->anchors);
    for (ptrdiff_t i = 0; i < known; i++) unit->guesses[i].is_used = false;
    bool has_changed = false;
    FOR_EACH (variable, unit->parse.inferred) has_changed |= refine_guess(unit, variable);
    guess_missing_variables(unit);
    if (has_changed || shlen(unit->guesses) > known || shlen(unit->anchors) > anchors) return true;

    /* What no assignment declares is simply undeclared, as one more run will say. */
    for (Guess *guess = unit->guesses; known--; guess++) {
        has_changed |= !guess->is_used && !guess->is_wrong;
        guess->is_wrong |= !guess->is_used;
    }
    return has_changed;
}

void write_guesses(Unit *unit, Text *prelude) {
    struct {
        int key;
        const char **value;
    } *spawns = NULL;
    Text *anchored = NEW_ARRAY(Text, shlen(unit->anchors));
    for (ptrdiff_t i = 0; i < shlen(unit->guesses); i++) {
        Guess guess = unit->guesses[i];
        if (guess.is_wrong) continue;
        const char *declaration = arena_printf(
            "__attribute__((annotate(\"" INFERRED_MARKER "\"))) %s %s", guess.type, guess.name);
        if (guess.anchor >= 0) {
            text_printf(&anchored[guess.anchor], " %s;", declaration);
            continue;
        }
        const char **declarations = hmget(spawns, guess.spawn_number);
        arrput(declarations, declaration);
        hmput(spawns, guess.spawn_number, declarations);
    }
    for (ptrdiff_t i = 0; i < hmlen(spawns); i++)
        write_spawn_declarations(prelude, spawns[i].key, spawns[i].value);
    for (ptrdiff_t i = 0; i < shlen(unit->anchors); i++)
        text_printf(prelude, "#define _$locals_%td%s\n", i, text_string(&anchored[i]));
}

static void check_uses(Unit *unit, const Symbol *variable) {
    bool is_read = false;
    FOR_EACH (use, variable->uses) {
        Node *user = use->parent;
        bool is_assigned = user->kind == NODE_ASSIGN && user->children[0] == use;
        is_read |= !is_assigned || !is_plain_assignment(user);
        if (!is_assigned || !ctype_is_integer(variable->type) ||
            assigned_type(user)->kind != C_FLOATING)
            continue;
        diag_error(unit->diagnostics, use->where,
                   "'%s' is given a floating value, but its first assignment made it '%s'",
                   variable->name, ctype_name(variable->type));
        diag_note(unit->diagnostics, variable->where, "this assignment declares '%s'",
                  variable->name);
        diag_help(unit->diagnostics, "declare it with the type that you mean, as in 'float %s'",
                  variable->name);
    }
    if (is_read) return;
    diag_error(unit->diagnostics, variable->where,
               "this assignment declares '%s', which is never read", variable->name);
    diag_help(unit->diagnostics, "check the spelling, or remove the assignment");
}

void check_inferred_types(Unit *unit) {
    FOR_EACH (variable, unit->parse.inferred) {
        Node *assignment = declaring_assignment(variable);
        if (!assignment || assigned_type(assignment)->clang.kind == CXType_Dependent ||
            specifier_for(&(Hoisting){unit, variable->scope, -1}, assignment))
            continue;
        diag_error(unit->diagnostics, variable->where,
                   "an assignment cannot declare '%s' with the type '%s'", variable->name,
                   ctype_name(assigned_type(assignment)));
        diag_help(unit->diagnostics, "give it a value, and declare it with its type");
    }
}

void check_inferred_uses(Unit *unit) {
    FOR_EACH (variable, unit->parse.inferred)
        if (declaring_assignment(variable)) check_uses(unit, variable);
}
