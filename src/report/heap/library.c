#include "report/heap/library.h"

#include "base/bytes.h"

/* clang-format off */
static const char *const prefixes[] = {
    /* C++ */
    "std::", "__gnu_cxx::", "__cxxabiv1::", "__cxa_", "operator new",
    /* The C library's internals, and interceptors */
    "__libc_", "__GI_", "_IO_", "_dl_", "_nl_", "__interceptor_", "___interceptor_", "__wrap_",
    /* Rust */
    "alloc::", "core::", "hashbrown::", "__rust_", "__rdl_", "__rustc::",
};

static const char *const functions[] = {
    "malloc", "calloc", "realloc", "reallocarray", "aligned_alloc", "posix_memalign", "memalign",
    "valloc", "pvalloc", "strdup", "strndup", "__strdup", "__strndup", "wcsdup", "asprintf",
    "vasprintf", "getline", "getdelim", "fopen", "fopen64", "fdopen", "opendir", "qsort", "qsort_r",
    /* The usual wrappers: gnulib, libiberty, GLib, LLVM */
    "xmalloc", "xcalloc", "xrealloc", "xzalloc", "xstrdup", "xstrndup", "xmemdup", "xreallocarray",
    "g_malloc", "g_malloc0", "g_malloc_n", "g_malloc0_n", "g_realloc", "g_realloc_n", "g_strdup",
    "llvm::safe_malloc", "llvm::safe_calloc", "llvm::safe_realloc", "llvm::allocate_buffer",
};
/* clang-format on */

static const char *const folders[] = {"/include/c++/", "/compiler-rt/lib/", "/library/alloc/src/",
                                      "/library/core/src/", "/library/std/src/"};

bool hdx_is_library_function(const char *name, const char *file)
{
    name += name[0] == '<'; /* Rust's <Type>::method and <Type as Trait>::method */
    for (size_t i = 0; i < HDX_COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    for (size_t i = 0; i < HDX_COUNT_OF(functions); i++)
        if (strcmp(name, functions[i]) == 0)
            return true;
    for (size_t i = 0; i < HDX_COUNT_OF(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}
