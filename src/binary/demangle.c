/* A mangled name may refer back to its own parts, so a few hundred bytes can stand for gigabytes,
   and libiberty bounds neither its time nor its output. Each of its steps is guarded here. */
#include "binary/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again */
#include <libiberty/demangle.h>

enum {
    MAX_MANGLED_LENGTH = 4096,
    MAX_GROWTH = 256,        /* nodes visited, and bytes printed, for each byte of the name */
    MAX_CUTS = 256,          /* places at which a name that does not parse is tried short */
    MAX_BACKTRACKS = 4,      /* each may double the time to parse */
    MAX_SAVED_SCOPES = 16384 /* each takes up to 64 bytes of the printer's stack */
};

typedef struct demangle_component component;

static bool is_mangled(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

/* In a conversion operator (cv), the parser reads the arguments of a template parameter (T_I) once
   on trial and once more. The printer sets stack aside for each pair of a template (I) and a
   reference to a template parameter (RT, OT). */
static bool is_safe_to_parse(const char *symbol)
{
    if (!is_mangled(symbol) || strlen(symbol) > MAX_MANGLED_LENGTH)
        return false;
    size_t backtracks = 0;
    for (const char *at = strstr(symbol, "cv"); at && (at = strchr(at + 1, 'T'));)
        backtracks += strncmp(at + 1 + strspn(at + 1, "0123456789"), "_I", 2) == 0;
    const size_t references = occurrences(symbol, "RT") + occurrences(symbol, "OT");
    return backtracks <= MAX_BACKTRACKS &&
           references * occurrences(symbol, "I") <= MAX_SAVED_SCOPES;
}

typedef struct tree_walk {
    uintptr_t nodes; /* libiberty keeps them in one array */
    size_t nodes_size;
    size_t steps_left;
} tree_walk;

/* The printer searches a pack expansion's whole tree without printing a byte. This tells whether
   the tree, with each shared part counted anew, is small enough. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the parser went
static bool is_small(const component *node, tree_walk *walk)
{
    /* Null, or not a link at all in a kind of leaf that a later libiberty adds. */
    if ((uintptr_t)node - walk->nodes >= walk->nodes_size)
        return true;
    if (walk->steps_left == 0)
        return false;
    walk->steps_left--;
    switch (node->type) {
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
        return true;
    case DEMANGLE_COMPONENT_CTOR:
        return is_small(node->u.s_ctor.name, walk);
    case DEMANGLE_COMPONENT_DTOR:
        return is_small(node->u.s_dtor.name, walk);
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return is_small(node->u.s_extended_operator.name, walk);
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return is_small(node->u.s_unary_num.sub, walk);
    default:
        return is_small(node->u.s_binary.left, walk) && is_small(node->u.s_binary.right, walk);
    }
}

typedef struct printing {
    hdx_buffer *out;
    size_t most;
    jmp_buf give_up; /* safe, since the printer allocates nothing */
} printing;

static void take_text(const char *text, size_t size, void *context)
{
    printing *to = context;
    if (to->out->size + size > to->most || to->out->failed)
        longjmp(to->give_up, 1);
    hdx_put_bytes(to->out, text, size);
}

static bool print_tree(printing *to, component *tree, int flags)
{
    if (setjmp(to->give_up))
        return false;
    return cplus_demangle_print_callback(flags, tree, take_text, to) != 0;
}

static bool demangle(hdx_buffer *out, const char *symbol, int flags)
{
    const size_t length = strlen(symbol);
    out->size = 0;
    if (!is_safe_to_parse(symbol))
        return false;
    void *nodes = NULL;
    component *tree = cplus_demangle_v3_components(symbol, flags, &nodes);
    if (!tree)
        return false;
    tree_walk walk = {(uintptr_t)nodes, 2 * length * sizeof *tree, MAX_GROWTH * length};
    printing to = {.out = out, .most = MAX_GROWTH * length};
    const bool is_done = is_small(tree, &walk) && print_tree(&to, tree, flags);
    free(nodes);
    return is_done;
}

static bool parses(const char *symbol)
{
    void *nodes = NULL;
    const bool is_parsed = cplus_demangle_v3_components(symbol, DMGL_ANSI, &nodes) != NULL;
    if (is_parsed)
        free(nodes);
    return is_parsed;
}

/* Compilers add to the grammar faster than libiberty learns it: clang 18 and later describe
   template parameters and constraints among a function's template arguments. A short name needs no
   arguments, so this empties the last list of them (I) that leaves a name which parses. Of an
   entity within a function (Z), that function is named. */
static bool demangle_beginning(hdx_buffer *out, const char *symbol)
{
    if (!is_mangled(symbol))
        return false;
    const size_t nesting = strspn(symbol + 2, "Z");
    char cut[MAX_MANGLED_LENGTH + sizeof "EE"] = "_Z";
    memcpy(cut + 2, symbol + 2 + nesting, strnlen(symbol + 2 + nesting, MAX_MANGLED_LENGTH - 2));
    char *list = strrchr(cut, 'I');
    for (unsigned tries = 0; list && tries < MAX_CUTS; tries++) {
        memcpy(list, "IEE", sizeof "IEE");
        if (is_safe_to_parse(cut) && parses(cut)) {
            const bool is_done = demangle(out, cut, DMGL_ANSI);
            hdx_put_text(out, nesting ? "::{local}" : "");
            return is_done;
        }
        *list = '\0';
        list = strrchr(cut, 'I');
    }
    return false;
}

static bool ends_with(const char *start, const char *end, const char *word)
{
    const size_t length = strlen(word);
    return (size_t)(end - start) >= length && memcmp(end - length, word, length) == 0;
}

/* Whether the bracket at `at` is part of an operator's name, such as operator<< or operator(). */
static bool names_operator(const char *start, const char *at)
{
    const char *end = at;
    while (end > start && at - end < 2 && strchr(*at == ')' ? "(" : "<=-", end[-1]))
        end--;
    end -= *at == '>' && end == at && end > start && end[-1] == '>';
    if (!ends_with(start, end, "operator"))
        return false;
    end -= strlen("operator");
    return end == start || !(isalnum((unsigned char)end[-1]) || end[-1] == '_');
}

/* Empties the outermost angle brackets and parentheses, and drops ABI tags. */
static void shorten(hdx_buffer *out, const char *name)
{
    static const char anonymous[] = "(anonymous namespace)", tag[] = "[abi:";
    size_t angles = 0, parentheses = 0;
    for (const char *at = name; *at; at++) {
        const bool was_outside = !angles && !parentheses;
        if (was_outside && strncmp(at, anonymous, strlen(anonymous)) == 0) {
            hdx_put_text(out, anonymous);
            at += strlen(anonymous) - 1;
            continue;
        }
        if (strncmp(at, tag, strlen(tag)) == 0 && at[strcspn(at + 1, "[]") + 1] == ']') {
            at = strchr(at, ']');
            continue;
        }
        if (strchr("<>()", *at) && !names_operator(name, at)) {
            /* Within parentheses, < and > may be comparisons. */
            angles += *at == '<' && !parentheses;
            angles -= *at == '>' && !parentheses && angles;
            parentheses += *at == '(';
            parentheses -= *at == ')' && parentheses;
        }
        if (was_outside || (!angles && !parentheses))
            hdx_put_u8(out, (uint8_t)*at);
    }
}

/* It gives up only at a separator: a name in Punycode is printed from a block that would leak. */
static void take_rust_text(const char *text, size_t size, void *context)
{
    printing *to = context;
    if ((to->out->size > to->most || to->out->failed) && size && ispunct((unsigned char)text[0]) &&
        text[0] != '_')
        longjmp(to->give_up, 1);
    hdx_put_bytes(to->out, text, size);
}

static bool print_rust(printing *to, const char *symbol)
{
    if (setjmp(to->give_up))
        return false;
    return rust_demangle_callback(symbol, 0, take_rust_text, to) != 0;
}

/* A binder (FG, DG) is followed by a number in base 62, to which the parser counts, even where it
   prints nothing. */
static bool has_large_binder(const char *symbol)
{
    for (const char *at = strchr(symbol, 'G'); at; at = strchr(at + 1, 'G')) {
        size_t digits = 0;
        while (isalnum((unsigned char)at[1 + digits]))
            digits++;
        if (at > symbol && strchr("FD", at[-1]) && digits > 2 && at[1 + digits] == '_')
            return true;
    }
    return false;
}

/* A name of the legacy scheme is also one of C++, so this comes first. */
static bool demangle_rust(hdx_buffer *out, const char *symbol)
{
    const size_t length = strlen(symbol);
    printing to = {.out = out, .most = MAX_GROWTH * length};
    out->size = 0;
    return length <= MAX_MANGLED_LENGTH && (is_mangled(symbol) || !has_large_binder(symbol)) &&
           print_rust(&to, symbol);
}

/* Empties generic arguments, but not the type of `<T>::f` or `<T as Trait>::f`. */
static void shorten_rust(hdx_buffer *out, const char *name)
{
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        const bool follows_name = at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_' ||
                                                (at[-1] == ':' && strncmp(at, "<impl ", 6) != 0));
        const bool was_outside = depth == 0;
        depth += *at == '<' && (depth || follows_name);
        depth -= *at == '>' && depth && at[-1] != '-';
        if (was_outside || depth == 0)
            hdx_put_u8(out, (uint8_t)*at);
    }
}

void hdx_demangle_full(hdx_buffer *out, const char *symbol)
{
    if (!demangle_rust(out, symbol) &&
        !demangle(out, symbol, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP))
        hdx_demangle_short(out, symbol);
}

void hdx_demangle_short(hdx_buffer *out, const char *symbol)
{
    hdx_buffer name = {.env = out->env};
    out->size = 0;
    if (demangle_rust(&name, symbol))
        shorten_rust(out, hdx_buffer_text(&name));
    else if (demangle(&name, symbol, DMGL_ANSI) || demangle_beginning(&name, symbol))
        shorten(out, hdx_buffer_text(&name));
    else if (strstr(symbol, "::") && strchr(symbol, '<'))
        shorten(out, symbol);
    else
        hdx_put_text(out, symbol);
    out->failed |= name.failed;
    hdx_buffer_free(&name);
}
